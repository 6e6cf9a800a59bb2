add_library(shim_test_support STATIC job.cpp written_log.cpp)
target_link_libraries(shim_test_support
  PUBLIC cuprofile_test_main cuprofile_fake cuprofile_cuda_headers Threads::Threads
  PRIVATE yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
add_dependencies(shim_test_support cuprofile_shim)

cuprofile_add_tests(shim LIBRARIES shim_test_support SOURCES
  compression_test.cpp
  config_test.cpp
  contexts_test.cpp
  counters_test.cpp
  cupti_search_test.cpp
  destination_test.cpp
  device_code_test.cpp
  faults_test.cpp
  format_test.cpp
  graph_test.cpp
  load_test.cpp
  names_test.cpp
  ownership_test.cpp
  sampling_test.cpp
  selection_test.cpp
  side_files_test.cpp
  sums_test.cpp
  switch_test.cpp
)
add_dependencies(shim_tests cuprofile)

cuprofile_add_tests(shim_launched INTEGRATION LIBRARIES shim_test_support LABELS shim SOURCES mpi_test.cpp)

# A program of its own, so that the build with ThreadSanitizer needs no other.
cuprofile_add_tests(shim_threads LIBRARIES shim_test_support LABELS shim threads SOURCES
  exit_test.cpp
  fork_test.cpp
  threads_test.cpp
  waiting_test.cpp
  windows_test.cpp
)

cuprofile_add_tests(shim_memory LIBRARIES shim_test_support LABELS shim SOURCES memory_test.cpp)
add_dependencies(shim_memory_tests cuprofile)

# A row waits half a second for earlier ones, which a machine that also runs other tests can exceed.
set_tests_properties(shim_threads.threads shim_threads.windows PROPERTIES RUN_SERIAL ON)
