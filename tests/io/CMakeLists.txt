if(NOT TARGET multirung::io)
  message(STATUS "multirung: no tests of the file formats, which are not being built")
  return()
endif()
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

add_executable(io_tests
  labels_test.cpp matrix_file_test.cpp npy_test.cpp output_file_test.cpp png_test.cpp scans_test.cpp tiff_test.cpp)
target_link_libraries(io_tests PRIVATE multirung::io GTest::gtest_main PNG::PNG TIFF::TIFF)
gtest_discover_tests(io_tests DISCOVERY_MODE PRE_TEST)

# Other builds only compile the fuzz targets, which keeps them in step with the readers. fuzzing.hpp says how to run them.
function(add_fuzz_target name readers)
  add_library(${name}_object OBJECT ${name}.cpp)
  target_link_libraries(${name}_object PUBLIC ${readers})
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    add_executable(${name})
    target_link_libraries(${name} PRIVATE ${name}_object)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  endif()
endfunction()

foreach(name fuzz_decode_array fuzz_decode_matrix fuzz_names fuzz_read_case fuzz_site)
  add_fuzz_target(${name} multirung::io)
endforeach()
