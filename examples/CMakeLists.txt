add_executable(projection projection.cpp)
target_link_libraries(projection PRIVATE multirung::multirung)
add_test(NAME example_projection COMMAND projection 48 40)
