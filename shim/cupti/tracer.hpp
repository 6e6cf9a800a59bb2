#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/nvidia/library_search.hpp"
#include "shim/cupti/events.hpp"

namespace cuprofile {

class ActivityConsumer;
class CallbackTap;

/// The process's one subscription to CUPTI: its callbacks and its activity records. CUPTI calls back until
/// the process is gone, so a tracer is never destroyed. Failures throw `GpuError`.
class Tracer {
 public:
  struct Options {
    bool counts = false;
    bool has_windows = false;
    std::vector<ActivityConsumer*> consumers;
    std::vector<CallbackTap*> taps;
  };

  Tracer(const Cupti& cupti, CallListener& calls, RecordListener& records);
  ~Tracer();

  /// After a failure no listener is called. If another tool came first, CUPTI is left untouched.
  void start(const Options& options);

  /// Undoes `start`.
  void abandon();

  /// After `stop`: leaves CUPTI as it was found, for another user.
  void hand_over();

  /// Keeps CUDA calls that this thread makes from now on from being reported: it is the shim's own.
  static void adopt_this_thread();

  /// For good, as in a forked child. Makes no CUPTI call.
  static void ignore_callbacks();

  /// Stops recording for good, as far as CUPTI still obeys.
  void stop();
  bool has_stopped() const;

  /// For the time between two windows of `tracesample`. False while a context is counting, or a memset does
  /// not return. Both can be tried again, and are called under `FlushLock::keep_out`. The callbacks stay on:
  /// with them off, graph nodes from between the windows pass for nodes from inside, and a job of plain
  /// launches loses a record.
  bool pause();
  bool resume();
  bool is_paused() const;
  /// If not, kernels are recorded during a pause too, and their records find no call.
  bool can_pause_kernels() const;

  /// Counters need `CUPTI_ACTIVITY_KIND_KERNEL`, and true times `CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL`.
  /// Other contexts keep their kind. A switch that failed can be tried again.
  void record_serially(ContextHandle context);
  void record_concurrently(ContextHandle context);
  void forget(ContextHandle context);

  /// Whether CUPTI loads a kernel's module before it reports the launch.
  bool loads_kernels_unannounced() const;

  /// Why counting would not be safe; empty if it is.
  const std::string& counting_refused() const;

  /// `cuptiActivityFlushAll`: delivers the finished records. By force it gives up the unfinished ones, which
  /// hold back all after them. Only under `FlushLock::lock_for_flush`.
  void flush(bool by_force);

  /// Delivers what earlier flushes have completed, without another.
  void read_held_buffers();

  /// How many records CUPTI has dropped since the last call.
  std::uint64_t take_dropped();

  /// False once another tool has shut CUPTI down.
  bool is_subscribed() const;

  /// A mark for all records begun so far, and the mark up to which all have been delivered.
  std::uint64_t mark() const;
  std::uint64_t delivered_up_to() const;
  std::size_t bytes_held_back() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cuprofile
