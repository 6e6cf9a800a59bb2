#pragma once

#include <atomic>
#include <memory>

#include "common/support/clock.hpp"

namespace cuprofile {

/// While counting, a flush deadlocks inside CUPTI not only with a launch, but with other driver calls too.
/// This keeps the two apart. Calls never wait for each other here, and a flush gives way to a long call.
class FlushFence {
  struct EndCall {
    void operator()(FlushFence* fence) const { --fence->calls_; }
  };
  struct EndFlush {
    void operator()(FlushFence* fence) const { fence->flushing_ = false; }
  };

 public:
  using CallPass = std::unique_ptr<FlushFence, EndCall>;
  using FlushPass = std::unique_ptr<FlushFence, EndFlush>;

  /// Waits for a flush that is under way.
  CallPass begin_call();

  /// Null if a call stays in the way. For one thread at a time.
  FlushPass begin_flush();

 private:
  std::atomic<unsigned> calls_{0};
  std::atomic<bool> flushing_{false};
};

}  // namespace cuprofile
