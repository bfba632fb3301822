# The model problems and tables of Xu's slides.
target_sources(multirung PRIVATE model_problems.cpp tables.cpp)
