# LibTorch, as the target multirung_libtorch: the system's, or that of a folder in CMAKE_PREFIX_PATH, such as the torch
# package of a Python. Its own CMake package is not used, because for a CUDA build that demands a matching toolkit, and
# nothing here is compiled for a GPU.
find_path(torch_include ATen/ATen.h REQUIRED NO_CACHE)
foreach(name torch torch_cpu c10)
  find_library(${name}_library ${name} REQUIRED NO_CACHE)
endforeach()
message(STATUS "multirung: the classifier runs on ${torch_library}")

add_library(multirung_libtorch INTERFACE)
target_include_directories(multirung_libtorch SYSTEM INTERFACE ${torch_include} ${torch_include}/torch/csrc/api/include)
# Nothing calls libtorch itself, but it loads the GPU's kernels.
target_link_libraries(multirung_libtorch INTERFACE
  -Wl,--push-state,--no-as-needed ${torch_library} -Wl,--pop-state ${torch_cpu_library} ${c10_library})
# Clang takes the headers of LibTorch 1.13 only if this one comes first.
target_compile_options(multirung_libtorch INTERFACE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-include ATen/core/ivalue.h>")
