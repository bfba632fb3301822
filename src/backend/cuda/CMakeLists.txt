# The GPU's copy of the passes. It has a folder of its own, since a file has one language in a folder.
list(TRANSFORM passes PREPEND ../../)
list(TRANSFORM loops PREPEND ../../)
add_library(multirung_gpu OBJECT ${passes})
target_compile_definitions(multirung_gpu PRIVATE MULTIRUNG_ISA=gpu MULTIRUNG_LANES=4 MULTIRUNG_GPU_LANES)
add_to_library(multirung_gpu)
target_sources(multirung PRIVATE gpu.cpp)
target_compile_definitions(multirung PRIVATE MULTIRUNG_CUDA)

if(MULTIRUNG_CUDA STREQUAL EMULATED)
  set(emulator ${PROJECT_SOURCE_DIR}/tests/cuda/emulator)
  target_sources(multirung PRIVATE ${emulator}/runtime.cpp)
  target_include_directories(multirung PRIVATE ${emulator})
  target_include_directories(multirung_gpu PRIVATE ${emulator})
  target_compile_options(multirung_gpu PRIVATE -fno-strict-aliasing)
  return()
endif()

set_property(SOURCE ${passes} PROPERTY LANGUAGE CUDA)
set_property(SOURCE ${loops} TARGET_DIRECTORY multirung PROPERTY LANGUAGE CUDA)
foreach(target multirung multirung_gpu)
  # Only the corrections divide floats, and they need no exact quotient.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-prec-div=false>)
endforeach()
# Unlike the dynamic runtime, it cannot clash with the one that CuPy or PyTorch has loaded.
target_link_libraries(multirung PRIVATE CUDA::cudart_static)
