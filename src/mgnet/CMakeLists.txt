# The classifier. What needs no LibTorch is a target apart, so that the sanitizers and the fuzzer reach it.
find_package(nlohmann_json 3.10 REQUIRED)
add_library(multirung_mgnet_model STATIC architecture.cpp input.cpp model.cpp recipe.cpp safetensors.cpp scores.cpp)
target_link_libraries(multirung_mgnet_model PUBLIC multirung_dataset PRIVATE nlohmann_json::nlohmann_json)
if(MULTIRUNG_MGNET STREQUAL FILES)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/libtorch.cmake)
# These must not use fmt: LibTorch may bring the headers of another version.
add_library(multirung_mgnet STATIC
  torch/batches.cpp torch/network.cpp torch/runtime.cpp torch/sgd.cpp torch/training.cpp torch/weights.cpp)
target_link_libraries(multirung_mgnet PUBLIC multirung_mgnet_model PRIVATE multirung_libtorch)
