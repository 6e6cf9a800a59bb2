# From rows to sums, findings and comparisons.
add_library(cuprofile_analysis STATIC
  activity_table.cpp busy_time.cpp chosen_times.cpp chunk.cpp compare.cpp filter.cpp findings.cpp gpus.cpp
  host_spans.cpp idle_causes.cpp job.cpp job_warnings.cpp launch_reader.cpp launches.cpp memory_use.cpp
  merged_lines.cpp metrics.cpp mpi_calls.cpp names.cpp operator_origins.cpp paging.cpp processes.cpp
  profile.cpp range_tree.cpp rank_totals.cpp scan.cpp source_lines.cpp span_lanes.cpp spill_file.cpp steps.cpp
  sums.cpp timeline.cpp timing_findings.cpp trace_windows.cpp track.cpp whole_run.cpp)
target_link_libraries(cuprofile_analysis PUBLIC cuprofile_reader cuprofile_output)
