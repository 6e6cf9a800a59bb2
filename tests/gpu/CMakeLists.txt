if(NOT CUPROFILE_HAVE_NVCC)
  return()
endif()

cuprofile_add_cuda_program(gpu_scenarios
  programs/counted.cu programs/hazards.cu programs/scenario.cu programs/traced.cu)
target_link_libraries(gpu_scenarios PRIVATE Threads::Threads)

find_library(CUPROFILE_CUBLAS cublas HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
find_library(CUPROFILE_CUFFT cufft HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES})
if(CUPROFILE_CUBLAS AND CUPROFILE_CUFFT)
  cuprofile_add_cuda_program(gpu_libraries programs/libraries.cu programs/scenario.cu)
  target_link_libraries(gpu_libraries PRIVATE ${CUPROFILE_CUBLAS} ${CUPROFILE_CUFFT})
endif()

cuprofile_add_tests(gpu
  SOURCES counters_test.cpp frameworks_test.cpp gpu_job.cpp harm_test.cpp rows_test.cpp times_test.cpp ../shim/written_log.cpp
  LIBRARIES cuprofile_common yaml-cpp::yaml-cpp)
add_dependencies(gpu_tests cuprofile_examples cuprofile_shim gpu_scenarios)
get_property(gpu_test_names DIRECTORY PROPERTY TESTS)
set_tests_properties(${gpu_test_names} PROPERTIES RESOURCE_LOCK gpu)
