# Convex objectives across clients. As a target of its own, it is compiled beside the rest in a unity build.
add_library(multirung_federated OBJECT agreement.cpp anderson.cpp dualfl.cpp dualfl_published.cpp federation.cpp fit.cpp
  gradient_methods.cpp hinge.cpp linear_model.cpp minimise.cpp model_file.cpp quasi_newton.cpp row_loss.cpp rows.cpp
  run.cpp site.cpp smooth_term.cpp subspace_correction.cpp)
target_link_libraries(multirung_federated PRIVATE Eigen3::Eigen)
add_to_library(multirung_federated)
target_compile_definitions(multirung_federated PRIVATE $<TARGET_PROPERTY:multirung,COMPILE_DEFINITIONS>)  # For dispatch.
set_target_properties(multirung_federated PROPERTIES CXX_VISIBILITY_PRESET default)
# Eigen brings its own vectors, and -O3 would only double the time to compile them.
target_compile_options(multirung_federated PRIVATE -fno-semantic-interposition $<$<CONFIG:Release>:-O2>)
