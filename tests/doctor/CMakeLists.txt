cuprofile_add_tests(doctor SOURCES child_test.cpp diagnosis_test.cpp host_test.cpp LIBRARIES cuprofile_doctor)
