#pragma once

#include <cstdint>
#include <memory>

#include "common/nvidia/library_search.hpp"
#include "shim/cupti/events.hpp"

namespace cuprofile {

/// The process's one subscription to CUPTI: its callbacks and its activity records. CUPTI calls back until
/// the process is gone, so a tracer is never destroyed. Failures throw `GpuError`.
class Tracer {
 public:
  struct Options {
    bool counts = false;
    bool reports_modules = false;
    bool traces_api_calls = false;
  };

  Tracer(const Cupti& cupti, CallListener& calls, RecordListener& records);
  ~Tracer();

  /// After a failure no listener is called. If another tool came first, CUPTI is left untouched.
  void start(const Options& options);

  /// Undoes `start`.
  void abandon();

  /// Keeps CUDA calls that this thread makes from now on from being reported: it is the shim's own.
  static void adopt_this_thread();

  /// For good, as in a forked child. Makes no CUPTI call.
  static void ignore_callbacks();

  /// Stops recording for good, as far as CUPTI still obeys.
  void stop();

  /// Counters need kernel records of the serializing kind; everything else, the concurrent kind.
  void record_serially();
  void record_concurrently();

  /// Whether CUPTI loads a kernel's module before it reports the launch.
  bool loads_kernels_unannounced() const;

  /// Why counting would not be safe; empty if it is.
  const std::string& counting_refused() const;

  /// Delivers the finished records. By force it gives up the unfinished ones, which hold back all after them.
  /// It deadlocks with a launch that is being counted.
  void flush(bool by_force);

  /// Delivers what earlier flushes have completed, without another.
  void harvest();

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
