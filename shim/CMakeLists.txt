# All but the entry points, so that tests and the writer's benchmark can link to the parts.
cuprofile_add_part(session
  collectors/allocations.cpp
  collectors/api_calls.cpp
  collectors/collectors.cpp
  collectors/counting_cost.cpp
  collectors/gpu_metrics.cpp
  collectors/managed_memory.cpp
  collectors/mpi_calls.cpp
  collectors/nvtx.cpp
  collectors/source_lines.cpp
  collectors/stalls.cpp
  collectors/windows.cpp
  counting/context_lifetime.cpp
  counting/counter_session.cpp
  counting/counting_mode.cpp
  counting/counting_policy.cpp
  counting/drain_refunds.cpp
  counting/evaluate.cpp
  counting/gpu_serializer.cpp
  counting/hardware_engine.cpp
  counting/launch_sampler.cpp
  counting/launch_serializer.cpp
  counting/sass_engine.cpp
  counting/selection.cpp
  counting/watchdog.cpp
  cupti/active_calls.cpp
  cupti/activity_buffers.cpp
  cupti/call_kinds.cpp
  cupti/callbacks.cpp
  cupti/context_event.cpp
  cupti/cubin.cpp
  cupti/devices.cpp
  cupti/flush_lock.cpp
  cupti/line_table.cpp
  cupti/nvtx_hooks.cpp
  cupti/pc_sampler.cpp
  cupti/pm_sampler.cpp
  cupti/profiler_lease.cpp
  cupti/record_parser.cpp
  cupti/source_map.cpp
  cupti/tracer.cpp
  output/busy_minutes.cpp
  output/context_log.cpp
  output/earlier_log.cpp
  output/file_sink.cpp
  output/gzip_member.cpp
  output/kept_room.cpp
  output/log_files.cpp
  output/notes_file.cpp
  output/ownership.cpp
  output/side_file.cpp
  output/stream_sink.cpp
  output/whole_run_sums.cpp
  output/writer.cpp
  sampling/gpu_claim.cpp
  sampling/gpu_lines.cpp
  sampling/gpu_monitor.cpp
  sampling/sampling_thread.cpp
  session/announcements.cpp
  session/pipeline.cpp
  session/session.cpp
  session/window_switch.cpp
  support/fair_mutex.cpp
  support/held_file.cpp
  support/messages.cpp
  support/time_limits.cpp
  support/worker.cpp
  trace/call_queue.cpp
  trace/call_table.cpp
  trace/context.cpp
  trace/flusher.cpp
  trace/joiner.cpp
  trace/kernels.cpp
  trace/nvtx_ranges.cpp
  trace/pending_records.cpp
  trace/record_queue.cpp
  trace/trace_windows.cpp
)
target_link_libraries(cuprofile_session PUBLIC cuprofile_nvidia Threads::Threads PRIVATE cuprofile_cuda_headers)
target_link_libraries(cuprofile_session PRIVATE cuprofile_static_zlib)

add_library(cuprofile_shim MODULE entry/exports.cpp entry/lifetime.cpp)
target_link_libraries(cuprofile_shim PRIVATE cuprofile_session)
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

add_subdirectory(mpi)
