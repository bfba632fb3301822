# The program: arguments in, report out.
find_package(CLI11 QUIET)
find_package(nlohmann_json 3.10 QUIET)
foreach(needed multirung::io CLI11::CLI11 nlohmann_json::nlohmann_json)
  if(NOT TARGET ${needed})
    message(STATUS "multirung: no command line, for lack of ${needed}")
    return()
  endif()
endforeach()

add_executable(multirung_cli
  analyse.cpp certify.cpp console.cpp example.cpp field_files.cpp gallery.cpp heat.cpp heat_run.cpp job_ranks.cpp main.cpp matrix.cpp
  matrix_options.cpp reproduce.cpp scan.cpp slice_options.cpp slides_table.cpp solve.cpp solve_job.cpp table.cpp
  tortuosity.cpp train.cpp)
target_link_libraries(multirung_cli PRIVATE multirung::io CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(multirung_cli PROPERTIES OUTPUT_NAME multirung RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Parsing the arguments takes no time, but optimising the parser does.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
use_mpi_in(multirung_cli job_ranks.cpp)
install(TARGETS multirung_cli)
