cuprofile_add_tests(doctor
  SOURCES child_test.cpp command_test.cpp diagnosis_test.cpp host_test.cpp
  LIBRARIES cuprofile_doctor cuprofile_fake nlohmann_json::nlohmann_json)
add_dependencies(doctor_tests cuprofile cuprofile_shim)
