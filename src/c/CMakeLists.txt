target_sources(multirung PRIVATE api.cpp arguments.cpp)
