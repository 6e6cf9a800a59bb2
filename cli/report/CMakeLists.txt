add_library(cuprofile_report STATIC
  csv_report.cpp html_report.cpp json_report.cpp launch_list.cpp page_samples.cpp report.cpp text_report.cpp)
target_link_libraries(cuprofile_report PUBLIC cuprofile_render cuprofile_sections)
