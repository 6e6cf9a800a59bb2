#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "common/settings/settings.hpp"
#include "shim/counting/counting_mode.hpp"
#include "shim/counting/flush_escort.hpp"
#include "shim/counting/flush_fence.hpp"
#include "shim/cupti/context_event.hpp"
#include "shim/support/fair_mutex.hpp"
#include "shim/trace/call.hpp"

namespace cuprofile {

/// Every launch passes here when there are counters, and is either counted, alone, or let through to run
/// uninstrumented beside others. Counts belong to a context and the kind of kernel record to the process, so
/// there is one gate for all threads and contexts.
///
/// Copies pass too, in either mode: inside CUPTI, a copy call deadlocks with a launch that is being counted.
///
/// Lock order: a turn at the gate, then the turn to flush.
class LaunchSerializer {
  struct Leave {
    void operator()(std::atomic<unsigned>* passing) const { --*passing; }
  };

 public:
  using InFlightCall = std::unique_ptr<std::atomic<unsigned>, Leave>;

  /// What a call holds until it has returned.
  struct LaunchGuard {
    FairMutex::Lock turn;  ///< For a counted launch, or a call that may end a context.
    FairMutex::Lock no_flush;
    InFlightCall passing;
    Uncounted uncounted = Uncounted::error;
  };

  /// `progress` grows while the GPU finishes work.
  LaunchSerializer(const Settings& settings, const Cupti& cupti, Tracer& tracer, FairMutex& flushes,
                   const std::atomic<std::uint64_t>& progress, Messages& messages, Time start);

  /// At a context's first work: the plan that its GPU allows. It can take a second.
  CounterPlan prepare(Context& context);
  /// `ticket` is that of the call in which the context ends, if the shim has seen one begin.
  void context_ending(Context& context, const LaunchGuard* ticket);

  LaunchGuard enter(const Call& call, Kernel* kernel);

  /// For a call that may load or unload code. CUPTI crashes if that happens while counts are read.
  InFlightCall enter_for_code();

  /// The counts of a counted launch, which may still be pending.
  std::shared_ptr<Counts> leave(LaunchGuard& ticket, CallKind kind, CallResult result);

  /// Collects a long kernel's counts once it has finished. From the shim's own thread, like the next two.
  void poll();

  /// Names a counted kernel that does not come back. It never blocks.
  void watch(Time now);

  /// At exit. True once nothing is being counted.
  bool close();

  FlushFence& flush_fence() { return flush_fence_; }
  FlushEscort& flush_escort() { return flush_escort_; }
  /// For the thread that has the turn to flush.
  bool is_tracing() const { return mode_.meter() == nullptr && !mode_.tracing_is_lost(); }

  Duration time_spent() const { return time_spent_; }
  bool tracing_is_lost() const { return mode_.tracing_is_lost(); }

 private:
  struct ContextCounters {
    std::unique_ptr<CounterSession> meter;
    ContextEvent fence;
    std::uint64_t idle_since_passage = 0;  ///< It has no unfinished work if this is `passages_`.
    bool behind_waiter = false;            ///< Its unfinished work may wait for something outside.
    bool broken = false;
    bool was_instrumented = false;
  };

  struct Launch {
    ContextCounters* station = nullptr;
    Kernel* kernel = nullptr;
    std::shared_ptr<Counts> counts;
    Time began;
  };

  bool is_stuck() const;
  FairMutex::Lock take_turn_unless_stuck();
  ContextCounters* station_of(const Context* context);
  std::optional<Uncounted> reason_not_to_count(const Call& call, Kernel& kernel, ContextCounters* station);
  std::optional<Uncounted> wait_until_alone(ContextCounters& station, bool& impatient);
  bool count_to_the_end(const Call& call);
  bool begin_counting(ContextCounters& station, Kernel& kernel, LaunchGuard& ticket);
  void let_pass(const Call& call, const Kernel* kernel, LaunchGuard& ticket);
  bool finish_launch(std::optional<Duration> patience, bool has_flush_turn);
  void end_launch(Counts::State state);
  bool resume_tracing(std::optional<Duration> patience);
  void give_up(ContextCounters& station, const GpuError& error);
  void charge(LaunchSampler::History* kernel, Time since);

  const Settings& settings_;
  const Cupti& cupti_;
  const Tracer& tracer_;
  FairMutex& flushes_;
  const std::atomic<std::uint64_t>& progress_;
  Messages& messages_;
  const bool copies_disturb_;  ///< Running copies show in hardware counters, but not in SASS metrics.

  FairMutex turns_;
  FlushFence flush_fence_;
  FlushEscort flush_escort_;
  std::atomic<unsigned> passing_{0};
  std::atomic<int> captures_{0};
  std::atomic<bool> closed_{false};
  std::atomic<bool> intruded_{false};
  std::atomic<bool> patches_are_stale_{false};
  std::atomic<const Kernel*> running_{nullptr};
  std::atomic<Time> running_since_{};
  std::atomic<Duration> time_spent_{};

  // These belong to the thread that has its turn.
  CountingMode mode_;
  const Time start_;
  LaunchSampler sampler_;
  SassMemoryBudget allowance_;
  std::map<const Context*, ContextCounters> stations_;
  Launch launch_;
  Kernel* last_counted_ = nullptr;
  const Context* last_instrumented_ = nullptr;
  std::uint64_t passages_ = 0;
  bool graphs_may_communicate_ = false;
  bool allowance_said_ = false;
  bool staleness_said_ = false;
};

}  // namespace cuprofile
