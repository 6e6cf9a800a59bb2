# From rows to sums, findings and comparisons.
add_library(cuprofile_analysis STATIC
  busy_time.cpp compare.cpp filter.cpp findings.cpp gpus.cpp health.cpp host_side.cpp job.cpp
  launch_reader.cpp launches.cpp metrics.cpp names.cpp piece.cpp profile.cpp scan.cpp spill.cpp tally.cpp timeline.cpp)
target_link_libraries(cuprofile_analysis PUBLIC cuprofile_reader cuprofile_output)
