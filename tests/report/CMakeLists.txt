add_library(cuprofile_made_log STATIC made_log.cpp)
target_link_libraries(cuprofile_made_log PUBLIC cuprofile_common cuprofile_test_support)

add_library(cuprofile_report_test_support STATIC support.cpp)
target_link_libraries(cuprofile_report_test_support PUBLIC cuprofile_made_log cuprofile_test_main)
add_dependencies(cuprofile_report_test_support cuprofile)

cuprofile_add_tests(report
  SOURCES diff_test.cpp export_test.cpp findings_test.cpp input_test.cpp old_logs_test.cpp
    ranges_test.cpp real_logs_test.cpp short_names_test.cpp time_use_test.cpp
    recorded_files_test.cpp render_test.cpp runs_test.cpp sampling_test.cpp
    scan_test.cpp side_table_test.cpp summary_test.cpp watch_test.cpp
  LIBRARIES cuprofile_report_test_support cuprofile_reading nlohmann_json::nlohmann_json)

set_property(TEST report.scan report.watch APPEND PROPERTY LABELS threads)

cuprofile_add_tests(report_viewer INTEGRATION SOURCES nvvp_test.cpp LIBRARIES cuprofile_report_test_support)

cuprofile_add_tests(browser INTEGRATION
  SOURCES browser.cpp page_test.cpp trace_events_test.cpp
  LIBRARIES cuprofile_report_test_support cuprofile_render)

add_executable(report_bench ../bench/report_bench.cpp)
target_link_libraries(report_bench PRIVATE cuprofile_made_log cuprofile_reader)
add_dependencies(report_bench cuprofile)

add_executable(scale_bench ../bench/scale_bench.cpp)
target_link_libraries(scale_bench PRIVATE cuprofile_made_log fmt::fmt)
add_dependencies(scale_bench cuprofile)
