cuprofile_add_tests(viewer INTEGRATION LIBRARIES cuprofile_common SOURCES
  nvvp.cpp
  recorded_test.cpp
  writer_test.cpp
)
