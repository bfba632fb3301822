# Cross-compiles for 64-bit Arm with the GCC that `make portability` fetches, and runs the tests under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/cross)
set(target aarch64-conda-linux-gnu)
set(CMAKE_C_COMPILER ${tools}/bin/${target}-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/${target}-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -L ${tools}/${target}/sysroot -E LD_LIBRARY_PATH=${tools}/${target}/lib)
