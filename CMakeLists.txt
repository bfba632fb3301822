cmake_minimum_required(VERSION 3.22)
project(multirung VERSION 0.1.0 DESCRIPTION "Multigrid on masked Cartesian grids" LANGUAGES CXX)

option(MULTIRUNG_BUILD_CLI "Build the file formats and the program, if their libraries are found" ${PROJECT_IS_TOP_LEVEL})
option(MULTIRUNG_BUILD_TESTS "Build the C tests, and the C++ tests if GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(MULTIRUNG_BUILD_PYTHON "Build the Python extension, and install it in place of the library" OFF)
option(MULTIRUNG_MPI "Let the ranks of an MPI job share a grid" OFF)
set(MULTIRUNG_CUDA OFF CACHE STRING "ON builds the CUDA back end. EMULATED runs it on the host, for the tests")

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
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wpedantic>")

if(MULTIRUNG_CUDA AND NOT MULTIRUNG_CUDA STREQUAL EMULATED)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # One PTX serves sm_80, sm_90 and later GPUs, and halves the time that nvcc takes.
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-arch=compute_80;-code=sm_80,sm_90,compute_80>")
  endif()
  enable_language(CUDA)
  add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)  # CMake before 3.25.2 does not know the flag.
  find_package(CUDAToolkit 12 REQUIRED)
endif()

if(MULTIRUNG_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()

# Only one file of a target sees MPI, so that the others compile alike with it and without.
function(use_mpi_in target source)
  if(MULTIRUNG_MPI)
    set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
      COMPILE_DEFINITIONS "MULTIRUNG_MPI;${MPI_CXX_COMPILE_DEFINITIONS}")
    foreach(folder ${MPI_CXX_INCLUDE_DIRS})
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -isystem${folder})
    endforeach()
    target_link_libraries(${target} PRIVATE ${MPI_CXX_LINK_FLAGS} ${MPI_CXX_LIBRARIES})
  endif()
endfunction()

add_subdirectory(src)
add_subdirectory(src/c)
# Without this, position-independent code may not inline one exported function into another.
target_compile_options(multirung PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

if(MULTIRUNG_BUILD_PYTHON)
  add_subdirectory(python)
else()
  include(cmake/install.cmake)
endif()

if(MULTIRUNG_BUILD_CLI)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
endif()

if(MULTIRUNG_BUILD_TESTS)
  enable_language(C)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests/c)
  find_package(GTest)
  if(GTest_FOUND)
    include(GoogleTest)
    add_subdirectory(tests/cpp)
    add_subdirectory(tests/cuda)
    if(MULTIRUNG_BUILD_CLI)
      add_subdirectory(tests/io)
    endif()
  endif()
endif()
