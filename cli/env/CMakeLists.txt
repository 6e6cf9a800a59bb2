# What a job needs of its surroundings: the shim in its environment, and a place for its log.
add_library(cuprofile_env STATIC exports.cpp log_access.cpp)
target_link_libraries(cuprofile_env PUBLIC cuprofile_common)
