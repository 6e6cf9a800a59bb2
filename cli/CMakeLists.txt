add_executable(cuprofile commands/main.cpp)
target_link_libraries(cuprofile PRIVATE cuprofile_common CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(cuprofile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CUPROFILE_BIN_DIR})
install(TARGETS cuprofile)

# Running a job.
add_subdirectory(doctor)
add_subdirectory(env)
add_subdirectory(run)
target_sources(cuprofile PRIVATE commands/doctor.cpp commands/env.cpp commands/run.cpp)
target_link_libraries(cuprofile PRIVATE cuprofile_doctor cuprofile_env)

# Setting a job up.
add_subdirectory(check)
target_sources(cuprofile PRIVATE commands/check.cpp commands/counters.cpp)
target_link_libraries(cuprofile PRIVATE cuprofile_check)

# Reading logs.
add_subdirectory(reader)
add_subdirectory(output)
add_subdirectory(analysis)
add_subdirectory(sampling)
add_subdirectory(sections)
add_subdirectory(render)
add_subdirectory(report)
add_library(cuprofile_reading STATIC
  diff/diff.cpp export/export.cpp export/nvvp.cpp export/trace_events.cpp watch/follower.cpp watch/watch.cpp)
target_link_libraries(cuprofile_reading PUBLIC cuprofile_report)
target_sources(cuprofile PRIVATE commands/reading_commands.cpp)
target_link_libraries(cuprofile PRIVATE cuprofile_reading)
