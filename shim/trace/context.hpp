#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <vector>

#include "common/settings/counter_plan.hpp"
#include "shim/cupti/events.hpp"

namespace cuprofile {

/// Kernel launches apart from copies, memsets and graphs, which may rightly give no record.
struct WorkCount {
  std::atomic<std::uint64_t> kernels{0};
  std::atomic<std::uint64_t> others{0};

  void add(bool is_kernel_launch) { ++(is_kernel_launch ? kernels : others); }
};

/// A CUDA context, as all of the shim's threads see it. It lives as long as the process.
struct Context {
  std::uint32_t id = 0;  ///< CUPTI's.
  unsigned number = 0;   ///< From 0, in order of creation.
  ContextHandle handle = nullptr;
  DeviceInfo device;
  bool is_primary = true;
  bool profiled = true;  ///< By the `devices` line.

  /// These two are set, for good, before `working` is.
  CounterPlan plan;
  unsigned worked_before = 0;  ///< How many contexts did.
  std::atomic<bool> working{false};
  std::atomic<bool> destroyed{false};

  /// Once neither rows nor sums can be kept, counting would slow the job for nothing.
  std::atomic<bool> takes_rows{true};

  /// What found its queue to the writer full.
  WorkCount calls_not_queued;
  WorkCount records_not_queued;
};

/// For any thread.
class Contexts {
 public:
  explicit Contexts(std::optional<NumberSet> devices) : devices_(std::move(devices)) {}

  Context& add(std::uint32_t id, ContextHandle handle, DeviceInfo device, bool is_primary = true);
  Context* find(std::uint32_t id);
  Context* find_live(ContextHandle handle);
  Context* find_live_primary(unsigned device);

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
