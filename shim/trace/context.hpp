#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "common/settings/counter_plan.hpp"
#include "shim/cupti/events.hpp"

namespace cuprofile {

/// Calls that have given no record yet.
struct Owed {
  std::atomic<std::int64_t> kernels{0};
  std::atomic<std::int64_t> others{0};  ///< A copy of no bytes, or an empty graph, rightly gives none.

  std::atomic<std::int64_t>& of(bool is_kernel) { return is_kernel ? kernels : others; }
};

/// A CUDA context, as all of the shim's threads see it. It lives as long as the process.
struct Context {
  std::uint32_t id = 0;  ///< CUPTI's.
  unsigned number = 0;   ///< From 0, in order of creation.
  ContextHandle handle = nullptr;
  DeviceInfo device;
  bool profiled = true;  ///< By the `devices` line.

  /// These two are set, for good, before `working` is.
  CounterPlan plan;
  unsigned worked_before = 0;  ///< How many contexts did.
  std::atomic<bool> working{false};
  std::atomic<bool> destroyed{false};

  /// Once the log is full or beyond repair, counting would slow the job for nothing.
  std::atomic<bool> takes_rows{true};

  Owed owed;
  std::atomic<std::uint64_t> lost_to_full_queue{0};
};

/// For any thread.
class Contexts {
 public:
  explicit Contexts(std::optional<NumberSet> devices) : devices_(std::move(devices)) {}

  Context& add(std::uint32_t id, ContextHandle handle, DeviceInfo device);
  Context* find(std::uint32_t id);
  Context* find_live(ContextHandle handle);

  /// A record's context may be one whose creation was never seen.
  Context& of(const Record& record);

  /// Those from `first` on, by number.
  std::vector<Context*> from(std::size_t first);

 private:
  Context& add_locked(std::uint32_t id, ContextHandle handle, DeviceInfo device);
  Context* find_locked(std::uint32_t id);

  std::optional<NumberSet> devices_;
  std::mutex mutex_;
  std::deque<Context> contexts_;
};

}  // namespace cuprofile
