add_executable(solver_tests analysis_test.cpp cycle_test.cpp federated_test.cpp interface_test.cpp learning_test.cpp
  random_problems_test.cpp ranks_test.cpp simulation_test.cpp slides_test.cpp sparse_test.cpp traversal_test.cpp)
target_include_directories(solver_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
find_package(Eigen3 CONFIG REQUIRED)
target_link_libraries(solver_tests PRIVATE multirung::multirung Eigen3::Eigen GTest::gtest_main)
gtest_discover_tests(solver_tests DISCOVERY_MODE PRE_TEST)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(allocation_tests allocation_test.cpp)
  target_link_libraries(allocation_tests PRIVATE multirung::multirung GTest::gtest_main)
  gtest_discover_tests(allocation_tests DISCOVERY_MODE PRE_TEST)
endif()

# Each set of kernels is its own machine code. A set that the processor lacks gives way to the next narrower.
foreach(isa portable avx2)
  add_test(NAME solver_tests_${isa} COMMAND solver_tests --gtest_filter=RandomProblems.*)
  set_tests_properties(solver_tests_${isa} PROPERTIES ENVIRONMENT MULTIRUNG_SIMD=${isa})
endforeach()
