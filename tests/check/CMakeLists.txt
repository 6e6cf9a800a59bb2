cuprofile_add_tests(check LIBRARIES cuprofile_nvidia nlohmann_json::nlohmann_json SOURCES
  check_test.cpp
  counters_test.cpp
  recipes_test.cpp
)
add_dependencies(check_tests cuprofile)
string(COMPARE NOTEQUAL "${CUPROFILE_SANITIZE}" "" sanitized)
target_compile_definitions(check_tests PRIVATE SANITIZED=${sanitized})
