add_executable(writer_bench writer_bench.cpp)
target_link_libraries(writer_bench PRIVATE cuprofile_session cuprofile_cuda_headers cuprofile_test_support fmt::fmt-header-only)
add_executable(gzip_bench gzip_bench.cpp)
target_link_libraries(gzip_bench PRIVATE cuprofile_session cuprofile_test_support fmt::fmt)

add_executable(sums_bench sums_bench.cpp ../shim/written_log.cpp)
target_link_libraries(sums_bench PRIVATE
  cuprofile_session cuprofile_cuda_headers cuprofile_test_support fmt::fmt-header-only yaml-cpp::yaml-cpp)

add_executable(collective_bench collective_bench.cpp)
target_link_libraries(collective_bench PRIVATE cuprofile_test_support fake_script fmt::fmt-header-only)
add_dependencies(collective_bench cuprofile_fake cuprofile_shim)

if(CUPROFILE_HAVE_NVCC AND CUPROFILE_CUPTI_LIBRARY)
  cuprofile_add_cuda_program(bench_workloads workloads.cu)
  target_link_libraries(bench_workloads PRIVATE gpu_scenario_main)

  add_library(bench_floor MODULE floor.cpp)
  target_link_libraries(bench_floor PRIVATE cuprofile_cuda_headers ${CUPROFILE_CUPTI_LIBRARY})

  add_executable(gpu_bench comparison.cpp gpu_bench.cpp ../shim/written_log.cpp)
  target_link_libraries(gpu_bench PRIVATE cuprofile_test_support fmt::fmt-header-only nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})
  target_compile_options(gpu_bench PRIVATE -O0)
  add_dependencies(gpu_bench bench_floor bench_workloads cuprofile cuprofile_shim writer_bench)
endif()
