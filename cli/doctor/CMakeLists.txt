# The built-in kernel becomes a string literal, so the command needs no nvcc.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS strided_load.ptx)
file(READ strided_load.ptx ptx)
file(CONFIGURE OUTPUT strided_load.ptx.inc CONTENT "R\"ptx(@ptx@)ptx\"\n" @ONLY)

add_library(cuprofile_doctor STATIC
  child.cpp driver.cpp diagnose_driver.cpp diagnose_profiling.cpp diagnosis.cpp examination.cpp
  host.cpp output.cpp trial.cpp)
target_include_directories(cuprofile_doctor PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cuprofile_doctor
  PUBLIC cuprofile_common
  PRIVATE cuprofile_nvidia cuprofile_env cuprofile_reader cuprofile_cuda_headers nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
