#pragma once

#include <sys/types.h>

#include <atomic>
#include <ctime>
#include <memory>
#include <mutex>
#include <vector>

#include "shim/host/processor.hpp"
#include "shim/host/python_thread.hpp"
#include "shim/host/sample.hpp"

namespace cuprofile::host {

/// What a thread has copied of its own stack inside a call: its Python frames, or else its native ones.
/// The sampler does the rest, so that the thread needs no cache, and no lock on one.
struct CallCapture {
  SeenCall call;
  PythonStack python;
  Registers registers;
  std::unique_ptr<std::byte[]> stack;
  std::size_t stack_size = 0;
};

/// A thread of the application that calls CUDA, as it and the sampler both see it.
struct FeedingThread {
  pid_t id = 0;
  Address pthread = 0;
  clockid_t cpu_clock = 0;
  bool has_started_cuda = false;

  std::atomic<bool> has_ended{false};
  std::atomic<bool> is_in_call{false};
  std::atomic<const char*> allocating{nullptr};  ///< The driver's function that takes or frees memory for it.

  /// Since the sampler last looked: the GPUs that it has given work, and when it gave the first.
  std::atomic<GpuSet> gpus_fed{0};
  std::atomic<std::uint64_t> first_fed_ns{0};

  std::mutex mutex;  ///< Only the sampler ever competes for it.
  std::vector<CallCapture> captures;
};

}  // namespace cuprofile::host
