cuprofile_add_tests(viewer LIBRARIES cuprofile_core SOURCES
  nvvp.cpp
  recorded_test.cpp
  writer_test.cpp
)
