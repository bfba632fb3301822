# The program: arguments in, report out.
find_package(CLI11 QUIET)
find_package(nlohmann_json 3.10 QUIET)
foreach(needed multirung::io CLI11::CLI11 nlohmann_json::nlohmann_json)
  if(NOT TARGET ${needed})
    message(STATUS "multirung: no command line, for lack of ${needed}")
    return()
  endif()
endforeach()

add_library(multirung_console STATIC console.cpp job_ranks.cpp program.cpp)
use_mpi_in(multirung_console job_ranks.cpp)
target_link_libraries(multirung_console PUBLIC multirung::io nlohmann_json::nlohmann_json PRIVATE CLI11::CLI11)
# Parsing the arguments takes no time, but optimising the parser does.
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_executable(multirung_cli
  analyse.cpp certify.cpp example.cpp federate_apply.cpp federate_fit.cpp field_files.cpp gallery.cpp heat.cpp
  heat_run.cpp main.cpp matrix.cpp matrix_options.cpp reproduce.cpp scan.cpp slice_options.cpp slides_table.cpp solve.cpp
  solve_job.cpp table.cpp tortuosity.cpp train.cpp)
target_link_libraries(multirung_cli PRIVATE multirung_console)
set_target_properties(multirung_cli PROPERTIES OUTPUT_NAME multirung)
install(TARGETS multirung_cli)

if(TARGET multirung_mgnet)
  add_executable(multirung-mgnet mgnet/apply.cpp mgnet/choices.cpp mgnet/common.cpp mgnet/main.cpp mgnet/train.cpp)
  target_link_libraries(multirung-mgnet PRIVATE multirung_console multirung_mgnet)
  set_target_properties(multirung-mgnet PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS multirung-mgnet)
endif()
