# From rows to sums, findings and comparisons.
add_library(cuprofile_analysis STATIC
  busy_time.cpp compare.cpp filter.cpp findings.cpp gpus.cpp job_warnings.cpp host_spans.cpp job.cpp
  launch_reader.cpp launches.cpp merged_lines.cpp metrics.cpp names.cpp chunk.cpp profile.cpp scan.cpp source_lines.cpp
  spill_file.cpp sums.cpp timeline.cpp)
target_link_libraries(cuprofile_analysis PUBLIC cuprofile_reader cuprofile_output)
