#pragma once

#include <cupti.h>

#include "tests/fake/driver/call.hpp"

// What the parts of the fake CUPTI ask of each other.
namespace fake {

/// The error that FAKE_FAIL has for this call. It dies in a child forked after CUDA had started.
CUptiResult enter_cupti(const char* function);

bool is_before_13();
bool is_newer_than_driver();

/// Hooks this copy of CUPTI into the driver.
void attach();
bool is_resource_domain_enabled();
bool is_in_resource_callback();
bool is_loading_module();
bool is_any_thread_in_memset();

/// `CUPTI_ACTIVITY_KIND_INVALID` if kernels are not recorded.
CUpti_ActivityKind recorded_kernel_kind(std::uint32_t context_id);
void record_work(const std::shared_ptr<Work>& work);
void record_memory(const CUpti_ActivityMemory3& operation);
void record_call(const Call& call);
void forget_activity_settings();
std::uint64_t on_cuptis_clock(std::uint64_t unix_ns);

/// Loads a kernel, as CUPTI 12 does before it reports the launch. A flush of serial records deadlocks with
/// it.
void load_unannounced();

/// While one lives, a flush would deadlock.
class InstrumentedLaunch {
 public:
  InstrumentedLaunch();
  ~InstrumentedLaunch();
  InstrumentedLaunch(const InstrumentedLaunch&) = delete;
  InstrumentedLaunch& operator=(const InstrumentedLaunch&) = delete;
};

bool is_profiler_initialized();
/// Null for any context.
bool is_sass_on(CUcontext context);
bool was_instrumented(CUcontext context);
/// If they are off at that point, and were used, the next instrumented kernel faults.
void end_sass_context(CUcontext context);
void count_by_sass(CUcontext context, const std::shared_ptr<Work>& work);

/// False unless the range profiler is started in the context.
bool count_by_hardware(CUcontext context, const Task& task);

}  // namespace fake

#define FAKE_ENTER() \
  if (const CUptiResult injected = fake::enter_cupti(__func__)) return injected
