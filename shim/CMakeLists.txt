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
  log/earlier_log.cpp
  log/escape.cpp
  log/file_sink.cpp
  log/messages.cpp
  log/notes.cpp
  log/notes_file.cpp
  log/ownership.cpp
  log/row_format.cpp
  log/stream_sink.cpp
  settings/config.cpp
  settings/config_options.cpp
  settings/config_text.cpp
  settings/launcher.cpp
  settings/log_name.cpp
  settings/settings.cpp
  settings/values.cpp
  support/file.cpp
  support/held_file.cpp
  support/process.cpp
  support/turnstile.cpp
  support/worker.cpp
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

# The profiler itself. A library of its own so that tests and the writer's benchmark can link to its parts.
add_library(cuprofile_capture STATIC
  capture/announcements.cpp
  capture/call_queue.cpp
  capture/call_table.cpp
  capture/collector.cpp
  capture/context.cpp
  capture/context_log.cpp
  capture/counting_mode.cpp
  capture/flush_fence.cpp
  capture/gate.cpp
  capture/host_files.cpp
  capture/joiner.cpp
  capture/kernels.cpp
  capture/line_counts.cpp
  capture/log_book.cpp
  capture/nvtx_ranges.cpp
  capture/pipeline.cpp
  capture/profiler.cpp
  capture/record_queue.cpp
  capture/sampler.cpp
  capture/selection.cpp
  capture/writer.cpp
  cupti/activity_buffers.cpp
  cupti/call_kinds.cpp
  cupti/callbacks.cpp
  cupti/devices.cpp
  cupti/fence.cpp
  cupti/hardware_engine.cpp
  cupti/meter.cpp
  cupti/nvtx_hooks.cpp
  cupti/record_parser.cpp
  cupti/sass_engine.cpp
  cupti/source_map.cpp
  cupti/tracer.cpp
)
target_link_libraries(cuprofile_capture PUBLIC cuprofile_cupti Threads::Threads PRIVATE cuprofile_cuda_headers)
set_target_properties(cuprofile_capture PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(cuprofile_shim MODULE entry/exports.cpp entry/lifetime.cpp)
target_link_libraries(cuprofile_shim PRIVATE cuprofile_capture)
# Its threads and handlers outlive any dlclose. Its C++ runtime is private, except under a sanitizer, whose own
# runtime needs the shared one.
target_link_options(cuprofile_shim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/entry/exports.map LINKER:-z,nodelete LINKER:--gc-sections)
if(NOT CUPROFILE_SANITIZE AND NOT CUPROFILE_FUZZ)
  target_link_options(cuprofile_shim PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs)
endif()
set_target_properties(cuprofile_shim PROPERTIES
  OUTPUT_NAME cuprofile
  LIBRARY_OUTPUT_DIRECTORY ${CUPROFILE_LIB_DIR}
  CXX_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/entry/exports.map)
install(TARGETS cuprofile_shim LIBRARY DESTINATION lib)
