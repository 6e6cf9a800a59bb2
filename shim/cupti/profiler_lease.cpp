#include "shim/cupti/profiler_lease.hpp"

#include <mutex>

#include "common/nvidia/library.hpp"

namespace cuprofile {
namespace {

std::mutex mutex;
unsigned leases = 0;
bool is_initialized = false;

}  // namespace

ProfilerLease::ProfilerLease(const Cupti& cupti) : cupti_(cupti) {
  const std::lock_guard lock(mutex);
  if (!is_initialized) {
    auto params = cupti_params<CUpti_Profiler_Initialize_Params>();
    cupti.begin_profiler_lease(&params);
    is_initialized = true;
  }
  ++leases;
}

ProfilerLease::~ProfilerLease() {
  const std::lock_guard lock(mutex);
  if (--leases > 0 || cupti_.is_before_13()) return;
  auto params = cupti_params<CUpti_Profiler_DeInitialize_Params>();
  is_initialized = cupti_.end_profiler_lease.attempt(&params) != CUPTI_SUCCESS;
}

}  // namespace cuprofile
