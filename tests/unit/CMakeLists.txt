add_executable(print_run_id print_run_id.cpp)
target_link_libraries(print_run_id PRIVATE cuprofile_common)

cuprofile_add_tests(unit LIBRARIES cuprofile_session cuprofile_cuda_headers yaml-cpp::yaml-cpp Threads::Threads SOURCES
  call_table_test.cpp
  catalog_test.cpp
  clock_test.cpp
  config_file_test.cpp
  config_test.cpp
  counting_policy_test.cpp
  demangle_test.cpp
  drain_refunds_test.cpp
  escape_test.cpp
  evaluate_test.cpp
  file_test.cpp
  joiner_test.cpp
  launcher_test.cpp
  legacy_test.cpp
  log_name_test.cpp
  occupancy_test.cpp
  sass_memory_budget_test.cpp
  plan_test.cpp
  row_format_test.cpp
  launch_sampler_test.cpp
  settings_test.cpp
  trace_windows_test.cpp
  values_test.cpp
  whole_run_sums_test.cpp
)
add_dependencies(unit_tests print_run_id)
