#include "cli/time/track.hpp"

#include <algorithm>

#include "cli/time/gap_sums.hpp"
#include "cli/time/steps.hpp"
#include "cli/time/tracing_cost.hpp"
#include "common/tables/host_stacks.hpp"

namespace cuprofile::cli {
namespace {

/// Sums up the rows and the gaps that were seen.
class TrackVisitor {
 public:
  /// A row in a window stands for `weight` rows.
  TrackVisitor(const SpilledJob& spilled, const Process& process, Interval running, double weight,
               const GapWatchers& watchers, TracingCost cost)
      : overlaps(spilled.activities.size()),
        gaps(spilled),
        tracing_cost(cost),
        spilled_(spilled),
        watchers_(watchers),
        coverage_(process.coverage),
        quiet_(process.history.quiet),
        causes_(spilled.spill, process.host, spilled.host_names),
        running_(running),
        weight_(weight) {}

  void saw(Interval row, RowTag tag) {
    tracing_cost.add_row(spilled_.activities.name(tag.activity()));
    if (tag.has(RowTag::slowed)) return;
    overlaps[tag.activity()].summed_ns += row.length();
    if (row.start < running_.start && spilled_.activities.name(tag.activity()).communicates)
      communication_in_start_up_ns += static_cast<double>(row.overlap({row.start, running_.start}));
  }

  void used(Interval stretch, RowTag tag, Layer layer) {
    if (layer != Layer::counting) overlaps[tag.activity()].exclusive_ns += stretch.length();
    const auto ns = static_cast<double>(stretch.overlap(running_));
    busy_ns[layer] += static_cast<double>(stretch.length());
    running_ns[layer] += ns;
    if (layer != Layer::copy) return;
    const std::string_view name = spilled_.activities.name(tag.activity()).text;
    if (name.starts_with("memcpyDtoD")) device_copies_ns += ns;
    if (name.starts_with("memcpyHtoD") || name.starts_with("memcpyDtoH")) transfers_ns += ns;
    if (tag.has(RowTag::pageable)) pageable_ns += ns;
  }

  void idle(Interval gap, RowTag before, RowTag after) {
    if (before.stretch() != after.stretch()) gap = known_part(gap, before, after);
    if (gap.start >= running_.start && gap.end <= running_.end) return idle_while_running(gap, before, after);
    tell({{gap.start, std::min(gap.end, running_.start)}, Gap::Phase::start_up});
    idle_while_running(gap.within(running_), before, after);
    tell({{std::max(gap.start, running_.end), gap.end}, Gap::Phase::wind_down});
  }

  void tell(const Gap& gap) const {
    if (gap.during.start >= gap.during.end) return;
    for (const auto& watcher : watchers_) watcher->add(gap);
  }

  /// For time without rows, of which only what the program paused is left out.
  void leave_out_pauses(Interval during) {
    for (const Interval& pause : coverage_.all_in(Coverage::State::left_out, during)) leave_out(pause);
  }

  void tell_of_silences_in(Interval unseen) {
    auto silence = std::partition_point(quiet_.begin(), quiet_.end(),
                                        [&](const Interval& q) { return q.end <= unseen.start; });
    for (; silence != quiet_.end() && silence->start < unseen.end; ++silence) {
      const Interval during = silence->within(unseen).within(running_);
      silent_ns += static_cast<double>(coverage_.profiled_ns(during));
      for (const auto& watcher : watchers_) watcher->add_silence(during);
    }
  }

  std::vector<Overlap> overlaps;
  double silent_ns = 0;
  GapSums gaps;
  TracingCost tracing_cost;
  ByLayer<double> busy_ns;
  ByLayer<double> running_ns;
  double device_copies_ns = 0;
  double transfers_ns = 0;
  double pageable_ns = 0;
  double communication_in_start_up_ns = 0;
  std::array<double, 3> paused_ns{};  ///< Before, during and after the running time.

 private:
  void leave_out(Interval during) {
    paused_ns[0] += static_cast<double>(during.overlap({during.start, running_.start}));
    paused_ns[1] += static_cast<double>(during.overlap(running_));
    paused_ns[2] += static_cast<double>(during.overlap({running_.end, during.end}));
  }

  /// Work that was launched in a hole runs unseen, and perhaps long after the hole has ended. So from the
  /// start of a hole to the next row, the GPU is not known to be idle.
  Interval known_part(Interval gap, RowTag before, RowTag after) {
    const Interval hole = coverage_.hole_between(before.stretch(), after.stretch());
    if (hole.start >= hole.end) return gap;
    if (coverage_.time_in(Coverage::State::left_out, hole) == 0 ||
        coverage_.time_in(Coverage::State::untraced, hole) > 0) {
      leave_out_pauses(gap);
      tell_of_silences_in(gap);
      gaps.add_unseen(coverage_.stretches()[before.stretch()].group, before);
      return {gap.start, gap.start};
    }
    const std::int64_t known_until = std::clamp(hole.start, gap.start, gap.end);
    leave_out({known_until, gap.end});
    return {gap.start, known_until};
  }

  /// Of a gap in a window. The like of the longest ones are known one by one, as silences.
  double weight_of(Interval gap) const {
    if (gap.length() < long_gap_ns) return weight_;
    return gap.length() >= History::surely_quiet_ns && !quiet_.empty() ? 1 : coverage_.weight_of_windows();
  }

  void idle_while_running(Interval gap, RowTag before, RowTag after) {
    if (gap.start >= gap.end) return;
    const bool by_counting = before.has(RowTag::slowed) || after.has(RowTag::slowed);
    const IdleCauses::Answer cause = by_counting ? IdleCauses::Answer{Cause::counting} : causes_.of(gap);
    const WindowGroup group = coverage_.stretches()[before.stretch()].group;
    if (!watchers_.empty())
      tell({gap, Gap::Phase::running, group == unsampled ? 1 : weight_of(gap), cause.kind,
            group == unsampled ? 1 : weight_});
    gaps.add(gap, group, cause, before, after);
    if (cause.kind == Cause::launches) tracing_cost.add_tiny_gap(gap.length());
  }

  const SpilledJob& spilled_;
  const GapWatchers& watchers_;
  const Coverage& coverage_;
  const std::vector<Interval>& quiet_;
  IdleCauses causes_;
  Interval running_;
  double weight_;
};

/// The first row's start if there is no kernel.
std::int64_t first_kernel_in(const SpilledJob& spilled, const Batches& rows) {
  for (EventReader<1> reader(spilled.spill, rows); !reader.done(); reader.next()) {
    if (spilled.activities.name(RowTag{reader.event().values[0]}.activity()).kind == Kind::kernel)
      return reader.event().start;
  }
  return extent_of(rows).start;
}

/// The last row's end if there is no kernel.
std::int64_t last_kernel_in(const SpilledJob& spilled, const Batches& rows) {
  std::optional<std::int64_t> end_ns;
  for (auto batch = rows.rbegin(); batch != rows.rend(); ++batch) {
    if (batch->extent.end <= end_ns) continue;
    for (BatchCursor<1> cursor(spilled.spill, *batch); cursor.next();) {
      const RowEvent& row = cursor.event;
      if (spilled.activities.name(RowTag{row.values[0]}.activity()).kind == Kind::kernel)
        end_ns = std::max(row.end, end_ns.value_or(row.end));
    }
  }
  return end_ns.value_or(extent_of(rows).end);
}

/// How the `room_ns` in which no row was seen is shared among the layers. The untraced work is taken to
/// overlap as the traced work does.
ByLayer<Figure> untraced_busy_time(const UntracedWork& work, const std::vector<Overlap>& overlaps,
                                   double room_ns) {
  constexpr double error_of_overlap = 0.1;
  ByLayer<Figure> busy;
  for (Figure& ns : busy.of) ns = Figure::estimate(0, 0);
  busy[Layer::kernel].error = work.doubt_ns;
  for (const UntracedWork::Part& part : work.parts) {
    const Overlap overlap = part.activity ? overlaps[*part.activity] : Overlap{};
    const double share = overlap.share().value_or(1);
    busy[layer_of(*part.name, {})] += Figure::estimate(part.ns.value, part.ns.error) *
                                      Figure::estimate(share, error_of_overlap * (1 - share));
  }
  const double all_ns = busy.all().value;
  const double fit = all_ns > room_ns ? room_ns / all_ns : 1;
  for (Figure& ns : busy.of)
    ns = Figure::estimate(fit * ns.value, std::min(ns.error + (1 - fit) * ns.value, room_ns));
  return busy;
}

bool is_from_shim(const SpilledJob& spilled, const Track& track) {
  return spilled.logs[track.logs.front()].segments.front().segment.from_shim;
}

bool has_host_stacks(const Job& job, const Process& process) {
  return std::ranges::any_of(process.logs, [&job](std::size_t log) {
    return job.logs[log].beside(host_stacks_table.suffix).has_value();
  });
}

/// Where the run ends, and where start-up and wind-down lie in it.
struct TrackExtent {
  Interval work;
  Interval run;  ///< It begins with CUDA.
  Interval running;
  double error_ns = 0;           ///< Of the run's length.
  double start_up_error_ns = 0;  ///< The loop may have begun between two windows, or at another kernel.
};

TrackExtent extent_of_track(const Filter& filter, const SpilledJob& spilled, const Track& track,
                            const Remainder& remainder, const std::optional<Steps>& steps) {
  const Batches& rows = track.work.on_gpu;
  TrackExtent extent;
  extent.work = extent_of(rows).joined(remainder.during.value_or(extent_of(rows)));
  extent.run = extent.running = extent.work;
  if (!filter.from_ns && !filter.steady) {
    // Beside steps that leave the GPU idle, even a tuner's trials are much of the kernels' time.
    const bool begins_with_steps =
        steps &&
        (steps->work_before < least_work_of_a_phase ||
         steps->work_before_ns < least_work_of_a_phase * static_cast<double>(steps->steady.length()));
    extent.running.start = begins_with_steps ? steps->steady.start : first_kernel_in(spilled, rows);
    extent.run.start = std::min(extent.run.start, track.process->started_ns.value_or(extent.run.start));
  }
  if (remainder.during) {
    extent.error_ns = History::host_error_ns;
    extent.start_up_error_ns =
        static_cast<double>(extent.run.overlap({remainder.during->start, extent.running.start}));
    if (steps) extent.start_up_error_ns += steps->median_ns.value;
    extent.running.start = std::min(extent.running.start, remainder.during->start);
  } else if (steps && filter.takes_whole_run()) {
    extent.running.end = std::max(extent.running.start, last_kernel_in(spilled, rows));
  }
  return extent;
}

/// Lost rows leave gaps that cannot be told from real ones. They are taken to have come at no less than half
/// the pace of the others.
double share_in_doubt(const Track& track, const Remainder& remainder) {
  return 2.0 * static_cast<double>(remainder.lost_rows) /
         static_cast<double>(remainder.lost_rows + track.work.rows);
}

void allow_for_lost_rows(std::uint64_t lost, double share, TrackResult& result) {
  TimeUse& use = result.use;
  const double doubt_ns = std::min(share * use.running_ns.value, use.idle_ns.value);
  for (Figure* ns : {&use.kernels_ns, &use.copies_ns, &use.communication_ns, &use.pageable_ns, &use.idle_ns})
    *ns += Figure::estimate(0, doubt_ns);
  for (IdleGroup& group : result.idle) {
    group.ns += Figure::estimate(0, doubt_ns);
    group.gaps += Figure::estimate(0, static_cast<double>(lost));
  }
  if (!result.steps) return;
  Steps& steps = *result.steps;
  steps.count += Figure::at_least(0, why_lost_rows);
  steps.mean_ns += Figure::estimate(0, share * steps.mean_ns.value);
  steps.slow += Figure::estimate(0, std::min(steps.slow.value, static_cast<double>(lost)));
  steps.slow_excess_ns += Figure::estimate(0, std::min(steps.slow_excess_ns.value, doubt_ns));
}

/// A silent host may also have work queued, and then the idle time does not tell which silences it lies in.
void weigh_silences(double silent_ns, const TrackResult& result) {
  constexpr double least_idle_share = 0.7;
  const auto unseen = std::ranges::find(result.idle, Cause::untraced, &IdleGroup::kind);
  if (unseen == result.idle.end() || silent_ns == 0 || unseen->ns.value < least_idle_share * silent_ns)
    return;
  const Figure share = unseen->ns / silent_ns;
  for (const auto& watcher : result.watchers)
    watcher->weigh_silences(share.with_value(std::min(share.value, 1.0)));
}

}  // namespace

double exchange_time_before(std::int64_t end_ns, const SpilledJob& spilled, const Process& process) {
  std::uint64_t ns = 0;
  for (EventReader<1> calls(spilled.spill, process.host.exchanges);
       !calls.done() && calls.event().start < end_ns; calls.next())
    ns += calls.event().overlap({calls.event().start, end_ns});
  return static_cast<double>(ns);
}

TrackResult follow_track(const Job& job, const SpilledJob& spilled, const Track& track,
                         const Remainder& remainder, const std::optional<Loop>& loop) {
  const Process& process = *track.process;
  const Batches& rows = track.work.on_gpu;
  std::vector<Interval> quiet = process.history.quiet;
  std::erase_if(quiet, [&](const Interval& silence) {
    return !remainder.during || silence.overlap(*remainder.during) == 0 ||
           silence.start >= process.history.work_end_ns ||
           process.coverage.time_in(Coverage::State::untraced, silence) == 0;
  });
  TrackResult result;
  result.steps = find_steps(spilled, track, remainder, quiet, loop, job.filter.step);
  const auto [work, run, running, error_ns, start_up_error_ns] =
      extent_of_track(job.filter, spilled, track, remainder, result.steps);
  result.running = running;

  UntracedIdle untraced{
      .work = remainder.untraced, .quiet = quiet, .longest_queue_ns = remainder.longest_queue_ns};
  double untraced_rows = 0;
  for (const UntracedWork::Part& part : remainder.untraced.parts) untraced_rows += part.calls.value;
  const WatchedTrack watched{process, track.device, run,
                             running, result.steps, share_in_doubt(track, remainder)};
  result.watchers = spilled.make_watchers(watched);
  TrackVisitor seen(spilled, process, running, 1 + untraced_rows / std::max(remainder.rows.sampled(), 1.0),
                    result.watchers, {track.work.launch_times, has_host_stacks(job, process)});
  const Interval of_rows = extent_of(rows);
  for (const Interval& known : process.coverage.all_in(Coverage::State::complete, {run.start, of_rows.start}))
    seen.tell({known, Gap::Phase::start_up});
  seen.leave_out_pauses({work.start, of_rows.start});
  cover(spilled.spill, rows, spilled.activities, seen);
  seen.leave_out_pauses({of_rows.end, work.end});
  seen.tell_of_silences_in({of_rows.end, work.end});
  result.paused_ns = seen.paused_ns[0] + seen.paused_ns[1] + seen.paused_ns[2];
  seen.leave_out_pauses({run.start, work.start});

  const auto within = [&](double ns, double error) {
    return remainder.during ? Figure::estimate(ns, error) : ns;
  };
  const double running_ns = static_cast<double>(running.length()) - seen.paused_ns[1];
  const double room_ns = std::max(0.0, running_ns - seen.running_ns.all() - seen.gaps.seen_ns());
  ByLayer<Figure> unseen;
  if (remainder.during) {
    unseen = untraced_busy_time(remainder.untraced, seen.overlaps, room_ns);
    untraced.ns = Figure::estimate(std::max(0.0, room_ns - unseen.all().value),
                                   std::min(unseen.all().error, room_ns) + error_ns);
  }
  result.idle = seen.gaps.groups(untraced);
  weigh_silences(seen.silent_ns, result);

  ByLayer<Figure> later;
  for (std::size_t layer = 0; layer < later.of.size(); ++layer) {
    result.busy_ns.of[layer] = unseen.of[layer] + seen.busy_ns.of[layer];
    later.of[layer] = unseen.of[layer] + seen.running_ns.of[layer];
  }
  Figure idle_ns = within(running_ns - later.all().value, untraced.ns.error + start_up_error_ns);
  for (IdleGroup& group : result.idle) {
    group.is_measured_host =
        !process.host.calls.empty() && (job.ranks.size() == 1 || !process.host.exchanges.empty());
    if (group.kind != Cause::mpi && group.kind != Cause::counting) continue;
    const Figure ns = within(group.ns.value, group.ns.error);
    later[group.kind == Cause::mpi ? Layer::communication : Layer::counting] += ns;
    idle_ns -= ns;
  }
  idle_ns.value = std::max(0.0, idle_ns.value);
  const double seen_copies_ns = seen.running_ns[Layer::copy];
  const auto of_copies = [&](double seen_ns) {
    return seen_copies_ns > 0 ? later[Layer::copy] * (seen_ns / seen_copies_ns) : Figure();
  };
  result.use = {
      .tracks = 1,
      .start_up_ns = within(static_cast<double>(run.overlap({run.start, running.start})) - seen.paused_ns[0],
                            start_up_error_ns),
      .running_ns = within(running_ns, error_ns + start_up_error_ns),
      .wind_down_ns =
          within(static_cast<double>(run.overlap({running.end, run.end})) - seen.paused_ns[2], error_ns),
      .paused_ns = seen.paused_ns[0] + seen.paused_ns[1] + seen.paused_ns[2],
      .kernels_ns = later[Layer::kernel],
      .copies_ns = later[Layer::copy],
      .communication_ns = later[Layer::communication],
      .counting_ns = later[Layer::counting],
      .idle_ns = idle_ns,
      .device_copies_ns = of_copies(seen.device_copies_ns),
      .transfers_ns = of_copies(seen.transfers_ns),
      .pageable_ns = of_copies(seen.pageable_ns),
      .tracing_ns = is_from_shim(spilled, track) ? seen.tracing_cost.ns() : Figure(),
      .slowed_windows = slowdown_in_windows(track, remainder).value_or(0),
      .outer_copies_ns = seen.busy_ns[Layer::copy] - seen_copies_ns};
  if (remainder.lost_rows > 0) allow_for_lost_rows(remainder.lost_rows, watched.share_in_doubt, result);
  result.in_start_up = {seen.communication_in_start_up_ns,
                        exchange_time_before(running.start, spilled, process)};
  for (std::size_t number = 0; number < seen.overlaps.size(); ++number) {
    if (seen.overlaps[number].summed_ns > 0) result.overlaps.emplace_back(number, seen.overlaps[number]);
  }
  return result;
}

}  // namespace cuprofile::cli
