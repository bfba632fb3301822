# The library, its headers, and the files by which CMake and pkg-config find them.
include(CMakePackageConfigHelpers)

# Before 1.0, each minor version may break the interface.
set_target_properties(multirung PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
write_basic_package_version_file(multirung-config-version.cmake COMPATIBILITY SameMinorVersion)

get_target_property(library_type multirung TYPE)
get_target_property(dependencies multirung LINK_LIBRARIES)
string(REGEX MATCH OpenMP uses_openmp "${dependencies}")
string(REGEX MATCH CUDA uses_cuda "${dependencies}")
configure_file(cmake/multirung-config.cmake.in multirung-config.cmake @ONLY)

# What a C compiler must be told in order to link a static C++ library.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "c\\+\\+|^m$")
if(uses_openmp)
  find_package(OpenMP)
  list(APPEND runtime ${OpenMP_CXX_LIB_NAMES})
endif()
list(TRANSFORM runtime PREPEND -l)
if(uses_cuda)
  list(APPEND runtime -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -ldl -lrt)
endif()
if(MULTIRUNG_MPI)
  list(APPEND runtime ${MPI_CXX_LIBRARIES})
endif()
list(JOIN runtime " " runtime)
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/multirung.pc.in multirung.pc @ONLY)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/multirung)
install(TARGETS multirung EXPORT multirung-targets)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT multirung-targets NAMESPACE multirung:: DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/multirung-config.cmake ${PROJECT_BINARY_DIR}/multirung-config-version.cmake
  DESTINATION ${package_directory})
install(FILES ${PROJECT_BINARY_DIR}/multirung.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
