if(NOT TARGET multirung::io)
  message(STATUS "multirung: no tests of the file formats, which are not being built")
  return()
endif()
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

add_executable(io_tests labels_test.cpp npy_test.cpp output_file_test.cpp png_test.cpp scans_test.cpp tiff_test.cpp)
target_link_libraries(io_tests PRIVATE multirung::io GTest::gtest_main PNG::PNG TIFF::TIFF)
gtest_discover_tests(io_tests DISCOVERY_MODE PRE_TEST)

# Other builds only compile the fuzz target, which keeps it in step with the readers. See its first lines for its use.
add_library(fuzz_target OBJECT fuzz_decode_array.cpp)
target_link_libraries(fuzz_target PUBLIC multirung::io)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_decode_array)
  target_link_libraries(fuzz_decode_array PRIVATE fuzz_target)
  target_link_options(fuzz_decode_array PRIVATE -fsanitize=fuzzer)
endif()
