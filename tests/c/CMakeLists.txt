add_executable(c_api_test api_test.c)
target_link_libraries(c_api_test PRIVATE multirung::multirung m)
add_test(NAME c_api COMMAND c_api_test)
