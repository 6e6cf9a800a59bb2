#pragma once

#include <atomic>
#include <memory>

#include "shim/cupti/events.hpp"

struct CUevent_st;

namespace cuprofile {

/// Tells when the work that a context has been given so far is done, without ever blocking: that work may be
/// waiting for the caller. It would break a stream capture, so it is never recorded during one.
class ContextEvent {
 public:
  ContextEvent(ContextHandle context, unsigned device) : context_(context), device_(device) {}

  /// `cuCtxRecordEvent`. Drivers before CUDA 12.5 lack it, and there a thread of the shim's own calls
  /// `cuCtxSynchronize`. The first time, the context must be the calling thread's. Throws `GpuError`.
  void record();

  /// From any thread. Throws `GpuError` if a kernel has failed.
  bool has_passed();

 private:
  void synchronize_in_background();

  ContextHandle context_;
  unsigned device_;
  CUevent_st* event_ = nullptr;                          ///< It goes with its context.
  std::shared_ptr<std::atomic<int>> background_result_;  ///< A `CUresult`.
  bool is_recorded_ = false;
};

}  // namespace cuprofile
