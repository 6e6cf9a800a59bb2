# The counter map is compiled in. A cross build names a copy of this tool that runs on the build machine.
set(CUPROFILE_COMPILE_CATALOG "" CACHE FILEPATH "compile_catalog from a native build, for cross builds")
if(CUPROFILE_COMPILE_CATALOG)
  set(compile_catalog ${CUPROFILE_COMPILE_CATALOG})
else()
  add_executable(compile_catalog counters/compile_catalog.cpp)
  target_include_directories(compile_catalog PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(compile_catalog PRIVATE yaml-cpp::yaml-cpp)
  set(compile_catalog compile_catalog)
endif()
add_custom_command(
  OUTPUT counter_tables.inc
  COMMAND ${compile_catalog} ${PROJECT_SOURCE_DIR}/configs/counters.yaml counter_tables.inc
  DEPENDS ${compile_catalog} ${PROJECT_SOURCE_DIR}/configs/counters.yaml)

# Plain values and functions, shared with the command and tested without a GPU.
add_library(cuprofile_core STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/counter_tables.inc
  counters/catalog.cpp
  counters/evaluate.cpp
  counters/plan.cpp
  log/columns.cpp
  log/escape.cpp
  log/row_format.cpp
  settings/config.cpp
  settings/config_options.cpp
  settings/config_text.cpp
  settings/launcher.cpp
  settings/log_name.cpp
  settings/settings.cpp
  settings/values.cpp
  support/file.cpp
  support/process.cpp
)
target_include_directories(cuprofile_core PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(cuprofile_core PUBLIC CUPROFILE_VERSION="${PROJECT_VERSION}")
set_target_properties(cuprofile_core PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# Finding libcupti and asking its host API, shared with the command too.
cmake_path(GET CUPROFILE_CUPTI_LIBRARY PARENT_PATH cupti_directory)
add_library(cuprofile_cupti STATIC
  cupti/error.cpp
  cupti/host_metrics.cpp
  cupti/library.cpp
  cupti/library_search.cpp
)
target_link_libraries(cuprofile_cupti PUBLIC cuprofile_core ${CMAKE_DL_LIBS} PRIVATE cuprofile_cuda_headers)
target_compile_definitions(cuprofile_cupti PRIVATE CUPROFILE_BUILD_CUPTI_DIR="${cupti_directory}")
set_target_properties(cuprofile_cupti PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
