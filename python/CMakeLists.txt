find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED HINTS ${Python_SITELIB})

nanobind_add_module(_core NB_SUPPRESS_WARNINGS analysis_binding.cpp binding.cpp block_binding.cpp conversions.cpp
  federated_binding.cpp solver_binding.cpp sparse_binding.cpp transport_binding.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE multirung::multirung)
install(TARGETS _core LIBRARY DESTINATION multirung)
