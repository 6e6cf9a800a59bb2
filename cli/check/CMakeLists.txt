add_library(cuprofile_check STATIC counter_list.cpp dry_run.cpp named_chip.cpp)
target_link_libraries(cuprofile_check PUBLIC cuprofile_nvidia PRIVATE cuprofile_env fmt::fmt)
