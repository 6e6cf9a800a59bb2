#pragma once

#include "shim/cupti/events.hpp"

struct CUevent_st;

namespace cuprofile {

/// Tells when the work that a context has been given so far is done, without blocking. It would break a
/// stream capture, so it is never placed during one.
class ContextEvent {
 public:
  explicit ContextEvent(ContextHandle context) : context_(context) {}

  /// Drivers before CUDA 12.5 cannot: there, `place` blocks until the work is done.
  static bool can_poll();

  /// The context must be the calling thread's. Throws `GpuError`.
  void place();

  /// From any thread. Throws `GpuError` if a kernel has failed.
  bool passed();

 private:
  ContextHandle context_;
  CUevent_st* event_ = nullptr;  ///< It goes with its context.
  bool open_ = false;
};

}  // namespace cuprofile
