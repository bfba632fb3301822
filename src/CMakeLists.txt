# These hold the loops of backend/loops.hpp, which run on the CPU or on a GPU.
set(loops
  backend/grouping.cpp backend/held.cpp backend/traversal.cpp
  graph/aggregation.cpp graph/colouring.cpp graph/graph.cpp graph/network.cpp graph/roots.cpp
  grid/cell_values.cpp grid/clusters.cpp grid/coefficients.cpp grid/medium.cpp grid/medium_reader.cpp
  grid/packing.cpp grid/regions.cpp grid/right_side.cpp grid/side_reader.cpp grid/waves.cpp
  methods/masked_grid.cpp multigrid/grid_aggregation.cpp
  physics/heat.cpp physics/homogenisation.cpp physics/inertia.cpp physics/ringing.cpp physics/through_flow.cpp)
# These compute with vectors, and are compiled once for each instruction set and once for a GPU.
set(passes
  backend/algebra_passes.cpp grid/operator_passes.cpp grid/passes.cpp methods/field_passes.cpp
  multigrid/coarsening_passes.cpp multigrid/graph_passes.cpp multigrid/grid_passes.cpp)
set(cpu_passes derived/gradient_passes.cpp direct/dense_passes.cpp federated/row_passes.cpp
  methods/training_passes.cpp)

add_library(multirung ${loops}
  backend/device.cpp backend/isa.cpp backend/memory.cpp backend/team.cpp backend/wavefront.cpp
  backend/ranks/halo.cpp backend/ranks/joined_sets.cpp backend/ranks/mpi_courier.cpp backend/ranks/partition.cpp
  backend/ranks/ranks.cpp
  iterate/conjugate_gradient.cpp iterate/directions.cpp iterate/minimal_residual.cpp iterate/profile.cpp
  iterate/recurrence.cpp iterate/report.cpp iterate/stopping.cpp iterate/watched_run.cpp
  graph/ghosts.cpp grid/block_frame.cpp grid/frame.cpp grid/grid_system.cpp grid/shared_clusters.cpp
  matrix/algebra.cpp matrix/matrix.cpp matrix/messages.cpp matrix/rows.cpp matrix/symmetry.cpp
  direct/dissection.cpp direct/elimination.cpp direct/factorisation.cpp direct/minimum_degree.cpp
  subspace/amg.cpp subspace/composition.cpp subspace/correction.cpp subspace/equations.cpp subspace/exact.cpp
  subspace/hiptmair_xu.cpp subspace/iterate.cpp subspace/multilevel.cpp subspace/named.cpp subspace/neighbourhoods.cpp
  subspace/prolongation.cpp subspace/relaxation.cpp subspace/subspaces.cpp
  blackbox/network_route.cpp blackbox/null_space.cpp blackbox/parts.cpp blackbox/routed_solve.cpp
  blackbox/routes.cpp blackbox/solver.cpp blackbox/survey.cpp
  multigrid/direct_solve.cpp multigrid/gathering.cpp multigrid/graph_level.cpp multigrid/grid_level.cpp multigrid/hierarchy.cpp
  multigrid/plain_cycles.cpp multigrid/wave_floor.cpp multigrid/weights.cpp
  methods/guarded_solve.cpp methods/method.cpp methods/model.cpp methods/model_text.cpp
  methods/network.cpp methods/resonance.cpp methods/scheme.cpp
  learn/certify.cpp learn/cycle_lesson.cpp learn/cycle_training.cpp learn/error_run.cpp learn/families.cpp
  learn/network_training.cpp learn/paper_problems.cpp learn/protocol.cpp learn/reproduce.cpp learn/train.cpp
  learn/unrolled.cpp
  physics/phases.cpp physics/specimen.cpp
  derived/flux.cpp derived/gradient.cpp derived/padded_values.cpp
  batch.cpp dispatch.cpp field.cpp grid_solver.cpp kept_problem.cpp living_solver.cpp problem.cpp solver.cpp
  split.cpp)
add_library(multirung::multirung ALIAS multirung)
target_compile_features(multirung PUBLIC cxx_std_23)
target_include_directories(multirung
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(multirung PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_definitions(multirung PRIVATE MULTIRUNG_VERSION="${PROJECT_VERSION}")

# The shipped models become string literals.
file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.model)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
foreach(model ${models})
  cmake_path(GET model STEM name)
  file(READ ${model} text)
  string(APPEND shipped_models "Shipped{\"${name}\", R\"model(${text})model\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_models.inc CONTENT "@shipped_models@" @ONLY)
set_source_files_properties(methods/model.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

find_package(Eigen3 CONFIG QUIET)
if(NOT Eigen3_FOUND)  # pip fetches it as a wheel.
  find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
endif()
target_link_libraries(multirung PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
add_subdirectory(slides)

find_package(Threads REQUIRED)
target_link_libraries(multirung PRIVATE Threads::Threads)
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(multirung PRIVATE OpenMP::OpenMP_CXX)
else()
  message(WARNING "OpenMP was not found, so multirung will run on one thread")
  target_compile_options(multirung PRIVATE -Wno-unknown-pragmas)
endif()

use_mpi_in(multirung backend/ranks/mpi_courier.cpp)

function(add_to_library objects)
  target_include_directories(${objects} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${objects} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_sources(multirung PRIVATE $<TARGET_OBJECTS:${objects}>)
endfunction()

add_subdirectory(analysis)
add_subdirectory(federated)

# One set of passes is chosen at run time. The narrowest is linked first, so that where the copies share an inline
# function, the linker keeps one that runs everywhere.
function(add_passes isa lanes)
  add_library(multirung_${isa} OBJECT ${passes} ${cpu_passes})
  target_compile_definitions(multirung_${isa} PRIVATE MULTIRUNG_ISA=${isa} MULTIRUNG_LANES=${lanes})
  target_compile_options(multirung_${isa} PRIVATE -ffp-contract=fast -fno-math-errno -fno-trapping-math ${ARGN})
  add_to_library(multirung_${isa})
endfunction()

add_passes(portable 4)
if(MULTIRUNG_CUDA)
  add_subdirectory(backend/cuda)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(multirung PRIVATE MULTIRUNG_X86)
  add_passes(avx2 8 -mavx2 -mfma)
  add_passes(avx512 16 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)
endif()
