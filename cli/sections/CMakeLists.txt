# The report's sections, in their order. NAME.cpp defines `Section NAME_section(const Profile&, Extent)`.
set(sections
  time_use
  steps
  activities
  slowed_kernels
  gpu_metrics
  gpu_metrics_on_page
  stalls
  stall_lines
  copies
  idle
  gpus
  sampled_gpus
  rank_totals
  ranks
  counters
  metrics
  source_lines
  shapes
  api_calls
  mpi_calls
  memory
  managed_memory
  nvtx_ranges
  range_tree
  range_kernels
  findings
)

list(TRANSFORM sections APPEND .cpp OUTPUT_VARIABLE files)
list(TRANSFORM sections APPEND _section OUTPUT_VARIABLE functions)
list(JOIN functions ", " functions)
file(CONFIGURE OUTPUT section_list.hpp CONTENT "#define CUPROFILE_SECTIONS @functions@\n" @ONLY)

add_library(cuprofile_sections STATIC sections.cpp shared_columns.cpp ${files})
target_include_directories(cuprofile_sections PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cuprofile_sections PUBLIC cuprofile_analysis)
