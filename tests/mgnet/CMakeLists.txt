find_package(JPEG REQUIRED)
add_executable(mgnet_tests dataset_test.cpp model_test.cpp photo_test.cpp table_test.cpp)
target_link_libraries(mgnet_tests PRIVATE multirung_mgnet_model GTest::gtest_main JPEG::JPEG)
target_include_directories(mgnet_tests PRIVATE ../io)
gtest_discover_tests(mgnet_tests DISCOVERY_MODE PRE_TEST)
add_fuzz_target(fuzz_dataset multirung_mgnet_model)

if(TARGET multirung_mgnet)
  add_executable(network_tests network_test.cpp)
  target_link_libraries(network_tests PRIVATE multirung_mgnet multirung_libtorch GTest::gtest_main)
  add_test(NAME mgnet.Networks COMMAND network_tests)  # LibTorch takes longer to load than they take to run.
endif()
