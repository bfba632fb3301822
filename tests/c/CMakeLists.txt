add_executable(c_api_test api_test.c)
set_target_properties(c_api_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(c_api_test PRIVATE multirung::multirung m)
add_test(NAME c_api COMMAND c_api_test)
