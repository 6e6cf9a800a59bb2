#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "cli/job/coverage.hpp"
#include "cli/profile/time_use.hpp"

namespace cuprofile::cli {

/// What is known of the steps between the windows of `tracesample`.
struct UntracedSteps {
  std::optional<Interval> during;  ///< None if there are no such steps.
  Figure count;
  std::span<const Interval> quiet;  ///< The host gave the GPU no work, and did not wait for it.
};

/// Sums up steps that come in order, in bounded memory.
class StepStatistics {
 public:
  /// `saves` are the job's waits for the profiler to write its first rows. They make no step count as slow.
  explicit StepStatistics(std::span<const Interval> saves) : saves_(saves) {}

  /// One that is not `timed` reaches into a hole, and is only counted.
  void add(Interval during, WindowGroup group, bool timed);

  /// None if none was timed. The last one that was seen ends at `end_ns`.
  std::optional<Steps> finish(std::int64_t end_ns, const Coverage& coverage,
                              const UntracedSteps& untraced) const;

  struct Kept : Step {
    WindowGroup group = unsampled;
  };

 private:
  bool is_kept(std::uint64_t number) const;

  std::span<const Interval> saves_;
  std::vector<Kept> kept_;
  ByWindow seen_;
  std::uint64_t count_ = 0;
  std::uint64_t timed_ = 0;
  double timed_ns_ = 0;
  int thinning_ = 0;  ///< One step in 2 to this power is kept.
};

}  // namespace cuprofile::cli
