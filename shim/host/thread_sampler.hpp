#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "shim/host/feeding_thread.hpp"
#include "shim/host/missing_parts.hpp"
#include "shim/host/perf_ring.hpp"
#include "shim/host/stack_reader.hpp"
#include "shim/host/thread_status.hpp"

namespace cuprofile::host {

/// What the samplers of all threads share.
struct SamplerTools {
  const Memory& memory;
  const std::optional<Python>& python;
  StackReader& reader;
  MissingParts& missing;
  std::vector<std::byte> stack_buffer;
};

/// Samples one thread, from the sampler's. At each tick of the wall clock it finds the thread's state, its
/// Python frames, and its native frames if it is blocked. The native frames of a running thread come from a
/// `PerfRing`, at other moments.
class ThreadSampler {
 public:
  struct Tick {
    std::uint64_t time_ns = 0;
    std::uint64_t weight_ns = 0;
    bool is_coarse = false;    ///< Ticks are far apart, and each takes only the newest of the ring's samples.
    bool has_fed_gpu = false;  ///< This thread has, since the last tick.
  };

  /// How likely it is that a GPU waits for this thread, if that is in doubt.
  enum class Stance : std::uint8_t { waits_for_work, blocked, active };

  ThreadSampler(const FeedingThread& thread, SamplerTools& tools);

  /// Adds the samples that are complete, which may be none or several.
  Stance sample(const Tick& tick, std::vector<Sample>& samples);

  /// For a tick without a sample.
  void skip();

 private:
  struct Blocked {
    std::uint64_t cpu_ns;
    Sample sample;
    Stance stance;
    NativePath path;
  };

  Stance take_samples(const Tick& tick, std::vector<Sample>& samples);
  std::optional<Blocked> sample_blocked(Sample sample, const ThreadStatus& status, std::uint64_t cpu_ns);
  void sample_running_python(const Tick& tick, Sample& sample, const PythonStack& stack);
  void sample_running_native(const Tick& tick, const Sample& sample, std::vector<Sample>& samples);
  void take_native_samples(std::vector<Sample>& samples);
  void settle_unseen(const NativePath* next, std::vector<Sample>& samples);
  void drain(std::size_t most, const PerfRing::Visit& visit);

  const FeedingThread& thread_;
  SamplerTools& tools_;
  std::optional<PythonThread> python_;
  std::optional<PerfRing> ring_;
  std::optional<Blocked> blocked_;
  bool ran_python_ = false;  ///< At the last tick.

  // Of a Python thread: how long it has been in one line, and in one native function below it.
  StackId last_line_ = 0;
  Address last_callee_ = 0;
  unsigned samples_in_callee_ = 0;
  NativePath callee_path_;

  // Of a native thread: running time that the ring has not accounted for, and ticks that stand for it.
  std::int64_t unseen_ns_ = 0;
  std::vector<Sample> unseen_;
  std::uint64_t cpu_ns_ = 0;       ///< At this tick.
  std::uint64_t cpu_ns_seen_ = 0;  ///< As far as samples have accounted for it.
  std::optional<NativePath> last_path_;
};

}  // namespace cuprofile::host
