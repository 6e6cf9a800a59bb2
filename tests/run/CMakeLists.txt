cuprofile_add_tests(run SOURCES run_test.cpp LIBRARIES cuprofile_core)
add_dependencies(run_tests cuprofile)
