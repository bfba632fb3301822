# Spectra, identities and the frequency principle.
target_sources(multirung PRIVATE basis.cpp convergence.cpp dense.cpp frequencies.cpp krylov.cpp shallow_network.cpp
  summaries.cpp train_network.cpp xz_constant.cpp)
