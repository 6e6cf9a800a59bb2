#include "cli/features/host/idle_watcher.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace cuprofile::cli::host_stacks {
namespace {

/// A gap of this length has samples enough to be shared among its own. Shorter ones are pooled.
constexpr std::uint64_t self_contained_gap_ns = 25'000'000;
/// If the samples stand for less than this part of the time, the rest counts as not sampled.
constexpr double least_sampled_share = 0.25;
/// A framework can take this long to get a launch or a graph ready.
constexpr std::uint64_t longest_brief_gap_ns = 2'000'000;
constexpr int gaps_of_a_refill = 3;

using IdleKey = std::pair<StackId, HostState>;

/// Gaps, and the samples in them. The gaps' length is known exactly, and the samples say how to divide it.
struct Pool {
  struct Seen {
    double weight_ns = 0;
    double squares = 0;
    double samples = 0;
    double brief_ns = 0;
    Interval longest;

    Seen& operator+=(const Seen& more) {
      weight_ns += more.weight_ns;
      squares += more.squares;
      samples += more.samples;
      brief_ns += more.brief_ns;
      if (more.longest.length() > longest.length()) longest = more.longest;
      return *this;
    }
  };

  double ns = 0;
  std::map<IdleKey, Seen> seen;
};

enum class Stretch : std::uint8_t { start_up, usual_step, slow_step };

class IdleWatcher : public GapWatcher {
 public:
  IdleWatcher(const WatchedTrack& track, const SpillFile& spill, Coverage coverage, ProcessTables& tables)
      : tables_(tables),
        coverage_(std::move(coverage)),
        is_cut_(!coverage_.loss().empty()),
        gpu_(bits_of_gpu(track.device)),
        running_(track.running),
        share_in_doubt_(track.share_in_doubt),
        slow_steps_(track.steps ? track.steps->known_slow : std::vector<Interval>()),
        samples_(spill, tables.samples),
        waits_(spill, tables.waits) {
    if (track.steps) totals_.steps = track.steps->count.value - static_cast<double>(track.steps->warm_up);
    totals_.slow_steps = static_cast<double>(slow_steps_.size());
  }

  void add(const Gap& gap) override {
    if (gap.phase == Gap::Phase::wind_down) return;
    const bool is_running = gap.phase == Gap::Phase::running;
    const std::uint64_t length = gap.during.length();
    const bool is_short = length <= longest_launch_gap_ns;
    if (is_running) follow_waits(gap, is_short);
    if (is_running && gap.cause == Cause::counting) return;
    const double ns = gap.weight * static_cast<double>(length);
    if (is_running && is_short) totals_.short_gaps_ns += ns;
    if (is_cut_ && coverage_.at(gap.during.end).state == Coverage::State::lost) {
      if (is_running) totals_.unsampled_ns += ns;
      return;
    }
    const Stretch stretch = !is_running                   ? Stretch::start_up
                            : is_in_slow_step(gap.during) ? Stretch::slow_step
                                                          : Stretch::usual_step;
    // A slow step in a window stands for as many as its gaps do.
    if (stretch == Stretch::slow_step && std::exchange(weighed_slow_, next_slow_) != next_slow_)
      totals_.slow_steps += gap.weight - 1;
    if (length < self_contained_gap_ns)
      return fill(pools_[static_cast<std::size_t>(stretch)][is_short ? 1 : 0], gap, ns);
    Pool own;
    fill(own, gap, ns);
    // The samples come at nearly even distances, so only a stretch's two ends are in doubt.
    for (auto& [key, seen] : own.seen) seen.squares /= 2 * seen.samples;
    share_out(own, stretch, false);
  }

  void add_silence(Interval during) override {
    if (is_cut_ && coverage_.at(during.end).state == Coverage::State::lost) return;
    const Stretch stretch = is_in_slow_step(during) ? Stretch::slow_step : Stretch::usual_step;
    Pool own;
    fill(own, {during}, 0);
    Pool& all = silences_[stretch];
    all.ns += static_cast<double>(coverage_.profiled_ns(during));
    for (const auto& [key, seen] : own.seen) all.seen[key] += seen;
  }

  void weigh_silences(const Figure& idle_share) override {
    for (auto& [stretch, pool] : silences_) {
      double weight_ns = 0;
      for (const auto& [key, seen] : pool.seen) weight_ns += seen.weight_ns;
      for (auto& [key, seen] : pool.seen) {
        const double error_ns = seen.weight_ns * idle_share.error / idle_share.value;
        seen.squares = seen.squares * (1 - seen.weight_ns / weight_ns) + error_ns * error_ns / 4;
      }
      pool.ns *= idle_share.value;
      share_out(pool, stretch, false);
    }
  }

  void finish() override {
    take_waits_before(running_.end, std::nullopt);
    for (std::size_t stretch = 0; stretch < pools_.size(); ++stretch) {
      for (const bool is_short : {false, true})
        share_out(pools_[stretch][is_short ? 1 : 0], static_cast<Stretch>(stretch), is_short);
    }
    keep_waits_within_idle_time();
    allow_for_lost_rows();
    tables_.totals.add(totals_, std::identity());
  }

 private:
  /// A call that stands for many, and happens to come before a long gap, can claim more than there is.
  void keep_waits_within_idle_time() {
    for (const SiteKind kind : {SiteKind::synchronize, SiteKind::copy}) {
      double claimed_ns = 0;
      for (const auto& [key, calls] : totals_.waits)
        claimed_ns += key.second == kind ? calls.idle_after_ns : 0;
      for (auto& [key, calls] : totals_.waits) {
        if (key.second == kind && claimed_ns > idle_ns_) calls.idle_after_ns *= idle_ns_ / claimed_ns;
      }
    }
  }

  void allow_for_lost_rows() {
    const double doubt_ns = share_in_doubt_ * static_cast<double>(running_.length());
    const auto variance_of = [doubt_ns](double ns) { return std::pow(std::min(ns, doubt_ns) / 2, 2); };
    for (auto& [key, time] : totals_.idle) {
      time.in_gaps.variance += variance_of(time.in_gaps.ns);
      time.in_slow_steps.variance += variance_of(time.in_slow_steps.ns);
    }
    for (auto& [key, calls] : totals_.waits) {
      calls.idle_variance += variance_of(calls.idle_after_ns);
      calls.variance += std::pow(share_in_doubt_ * calls.calls / 2, 2);
    }
  }

  bool is_in_slow_step(Interval gap) {
    while (next_slow_ < slow_steps_.size() && slow_steps_[next_slow_].end <= gap.start) ++next_slow_;
    return next_slow_ < slow_steps_.size() && 2 * slow_steps_[next_slow_].overlap(gap) > gap.length();
  }

  void fill(Pool& pool, const Gap& gap, double ns) {
    pool.ns += ns;
    for (; !samples_.done() && samples_.event().start < gap.during.end; samples_.next()) {
      const SampleEvent& sample = samples_.event();
      // In start-up the GPU has not been fed yet, so whichever thread any GPU waits for counts.
      const bool is_awaited =
          (sample.values[SampleValue::gpus] & gpu_) != 0 || gap.phase == Gap::Phase::start_up;
      if (sample.start < gap.during.start || !is_awaited) continue;
      Pool::Seen& seen = pool.seen[{sample.values[SampleValue::stack],
                                    static_cast<HostState>(sample.values[SampleValue::state])}];
      const double weight_ns = gap.weight * static_cast<double>(sample.values[SampleValue::weight_ns]);
      seen.weight_ns += weight_ns;
      seen.squares += weight_ns * weight_ns;
      ++seen.samples;
      if (gap.during.length() <= longest_brief_gap_ns) seen.brief_ns += weight_ns;
      if (gap.during.length() >= self_contained_gap_ns) {
        // Its own part, or any line that a checkpoint's gap also holds would lead there.
        const Interval own{sample.start,
                           sample.start + static_cast<std::int64_t>(std::min(
                                              sample.values[SampleValue::weight_ns], gap.during.length()))};
        seen.longest = (seen.samples > 1 ? seen.longest.joined(own) : own).within(gap.during);
      } else if (gap.during.length() > seen.longest.length()) {
        seen.longest = gap.during;
      }
    }
  }

  void share_out(const Pool& pool, Stretch stretch, bool is_short) {
    double weight_ns = 0;
    for (const auto& [key, seen] : pool.seen) weight_ns += seen.weight_ns;
    const double scale =
        weight_ns > 0 && weight_ns >= least_sampled_share * pool.ns ? pool.ns / weight_ns : 1;
    if (stretch != Stretch::start_up) totals_.unsampled_ns += std::max(0.0, pool.ns - scale * weight_ns);
    for (const auto& [key, seen] : pool.seen) {
      const SampledTime time{scale * seen.weight_ns, scale * scale * seen.squares, seen.samples};
      IdleTime more;
      (stretch == Stretch::start_up ? more.in_start_up
       : is_short                   ? more.between_launches
                                    : more.in_gaps) = time;
      if (stretch == Stretch::slow_step) more.in_slow_steps = time;
      if (stretch != Stretch::start_up) {
        more.in_brief_gaps_ns = scale * seen.brief_ns;
        more.longest = seen.longest;
      }
      totals_.idle[key] += more;
    }
  }

  void follow_waits(const Gap& gap, bool is_short) {
    weight_ = gap.weight_of_calls;
    idle_ns_ += weight_ * static_cast<double>(gap.during.length());
    take_waits_before(gap.during.end, gap.during);
    const double ns = is_short ? static_cast<double>(gap.during.length()) : 0;
    for (Refill& refill : refills_) {
      if (refill.gaps_left > 0) refill.calls->refill_ns += refill.weight * ns;
      refill.gaps_left = is_short ? std::max(refill.gaps_left - 1, 0) : 0;
    }
  }

  void take_waits_before(std::int64_t end, std::optional<Interval> gap) {
    for (; !waits_.done() && waits_.event().start < end; waits_.next()) {
      const WaitEvent& wait = waits_.event();
      if ((wait.values[WaitValue::gpus] & gpu_) != 0 && wait.end > running_.start)
        open_waits_.push_back(wait);
    }
    if (open_waits_.empty()) return;
    std::erase_if(open_waits_, [&](const WaitEvent& wait) {
      // More are open at once only in a damaged table, which must not make each gap slow.
      constexpr std::size_t most_open = 256;
      if (gap && wait.end > end && open_waits_.size() < most_open) return false;
      count(wait, gap);
      return true;
    });
  }

  void count(const WaitEvent& wait, std::optional<Interval> gap) {
    const auto kind = static_cast<SiteKind>(wait.values[WaitValue::kind]);
    const double weight = weight_ * static_cast<double>(wait.values[WaitValue::calls]);
    WaitCalls& calls = totals_.waits[{wait.values[WaitValue::stack], kind}];
    calls += {.seen = 1,
              .calls = weight,
              .waited_ns = weight * static_cast<double>(wait.length()),
              .variance = weight * std::max(weight - 1, 0.0)};
    // A small copy is over before its synchronize begins. A GPU that has long been idle is not drained.
    const bool follows_work =
        gap && wait.start <= gap->start + static_cast<std::int64_t>(longest_launch_gap_ns);
    if (!follows_work || wait.end < gap->start || wait.end > gap->end) return;
    std::int64_t& drained_at = drained_at_[kind == SiteKind::copy ? 1 : 0];
    if (std::exchange(drained_at, gap->start) == gap->start) return;
    calls.drains += weight;
    const auto gap_ns = static_cast<double>(gap->length());
    calls.idle_after_ns += weight * gap_ns;
    calls.idle_variance += weight * std::max(weight - 1, 0.0) * gap_ns * gap_ns;
    refills_[kind == SiteKind::copy ? 1 : 0] = {&calls, weight, gaps_of_a_refill};
  }

  struct Refill {
    WaitCalls* calls = nullptr;
    double weight = 0;
    int gaps_left = 0;
  };

  ProcessTables& tables_;
  Coverage coverage_;
  bool is_cut_;
  std::uint64_t gpu_;
  Interval running_;
  double share_in_doubt_;
  std::vector<Interval> slow_steps_;
  std::size_t next_slow_ = 0;
  std::size_t weighed_slow_ = SIZE_MAX;
  EventReader<SampleValue::count> samples_;
  EventReader<WaitValue::count> waits_;
  std::vector<WaitEvent> open_waits_;
  double idle_ns_ = 0;
  double weight_ = 1;                ///< Of the latest gap.
  std::array<Refill, 2> refills_{};  ///< Of synchronizes, and of copies.
  std::array<std::int64_t, 2> drained_at_{INT64_MIN, INT64_MIN};
  std::array<std::array<Pool, 2>, 3> pools_;  ///< By stretch, and by whether the gaps are short.
  std::map<Stretch, Pool> silences_;
  Totals<StackId> totals_;
};

}  // namespace

std::unique_ptr<GapWatcher> watch_idle_time(const WatchedTrack& track, const SpillFile& spill,
                                            Coverage coverage, ProcessTables& tables) {
  return std::make_unique<IdleWatcher>(track, spill, std::move(coverage), tables);
}

}  // namespace cuprofile::cli::host_stacks
