# Spectra, identities and the frequency principle. As a target of its own, it is compiled beside the rest in a unity build.
add_library(multirung_analysis OBJECT basis.cpp convergence.cpp dense.cpp frequencies.cpp krylov.cpp shallow_network.cpp
  summaries.cpp train_network.cpp xz_constant.cpp)
target_link_libraries(multirung_analysis PRIVATE Eigen3::Eigen)
add_to_library(multirung_analysis)
set_target_properties(multirung_analysis PROPERTIES CXX_VISIBILITY_PRESET default)
