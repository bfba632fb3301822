cmake_minimum_required(VERSION 3.22)
project(multirung VERSION 0.1.0 DESCRIPTION "Multigrid on masked Cartesian grids" LANGUAGES CXX)

option(MULTIRUNG_BUILD_CLI "Build the file formats and the program, if their libraries are found" ${PROJECT_IS_TOP_LEVEL})
option(MULTIRUNG_BUILD_TESTS "Build the C and C++ tests, if GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(MULTIRUNG_BUILD_PYTHON "Build the Python extension, and install it in place of the library" OFF)

if(PROJECT_IS_TOP_LEVEL)
  # A shared library brings its own C++ and OpenMP run times, so C and Fortran programs link with -lmultirung alone.
  option(BUILD_SHARED_LIBS "Build a shared library" ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
  endif()
endif()

include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(APPLE)
  list(APPEND CMAKE_INSTALL_RPATH @loader_path/${bin_to_lib})
else()
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wpedantic)

add_subdirectory(src)
# Without this, position-independent code may not inline one exported function into another.
target_compile_options(multirung PRIVATE -fno-semantic-interposition)

if(MULTIRUNG_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/src/cli/CMakeLists.txt)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
endif()

if(MULTIRUNG_BUILD_TESTS)
  find_package(GTest)
endif()
if(MULTIRUNG_BUILD_TESTS AND GTest_FOUND)
  enable_testing()
  include(GoogleTest)
  if(EXISTS ${PROJECT_SOURCE_DIR}/tests/cpp/CMakeLists.txt)
    add_subdirectory(tests/cpp)
  endif()
  if(MULTIRUNG_BUILD_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/tests/io/CMakeLists.txt)
    add_subdirectory(tests/io)
  endif()
endif()
