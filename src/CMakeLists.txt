add_library(multirung field.cpp)
add_library(multirung::multirung ALIAS multirung)
target_compile_features(multirung PUBLIC cxx_std_20)
target_include_directories(multirung
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(multirung PROPERTIES POSITION_INDEPENDENT_CODE ON)
