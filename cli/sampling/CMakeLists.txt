# From the samplers' tables to figures for each kernel. It follows the analysis.
target_sources(cuprofile_analysis PRIVATE
  curves.cpp gpu_table.cpp kernel_figures.cpp kernel_fit.cpp ordered_rows.cpp rate_fit.cpp sampled_findings.cpp
  samples.cpp shape_columns.cpp stalls.cpp)
target_link_libraries(cuprofile_analysis PRIVATE Eigen3::Eigen)
