# Programs as users build them: optimized, with lines, and with neither frame pointers nor exceptions to help a walk.
function(add_sampled_program name)
  target_compile_options(${name} PRIVATE -O2 -g -fomit-frame-pointer -fno-exceptions)
  target_link_options(${name} PRIVATE LINKER:--build-id)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

foreach(program scenes timed_loop)
  add_executable(host_${program} programs/${program}.cpp)
  target_link_libraries(host_${program} PRIVATE fake_script Threads::Threads ${CMAKE_DL_LIBS})
  add_sampled_program(host_${program})
  if(CUPROFILE_SANITIZE)
    target_sources(host_${program} PRIVATE ../support/sanitizer_options.cpp)
  endif()
endforeach()
foreach(which first second)
  add_library(host_${which} MODULE programs/plug_in.cpp)
  target_compile_definitions(host_${which} PRIVATE SPIN=spin_${which})
  add_sampled_program(host_${which})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
cuprofile_add_tests(host SOURCES sampled_job.cpp ${sources}
  LIBRARIES shim_test_support cuprofile_report_test_support cuprofile_session nlohmann_json::nlohmann_json)
add_dependencies(host_tests host_scenes host_timed_loop host_first host_second)

if(NOT CUPROFILE_SANITIZE)
  add_executable(host_bench host_bench.cpp)
  target_link_libraries(host_bench PRIVATE
    cuprofile_session cuprofile_fake cuprofile_test_support fmt::fmt-header-only nlohmann_json::nlohmann_json
    yaml-cpp::yaml-cpp)
  add_dependencies(host_bench cuprofile cuprofile_shim host_timed_loop)
endif()
