#include "cli/watch/follower.hpp"

namespace cuprofile::cli {
namespace {

// Rows reach the disk late, so the last seconds of a running job are not known to be idle.
constexpr std::int64_t writing_delay_ns = 4'000'000'000;

std::uint64_t start_of(const LogFile& log) { return log.notes ? log.notes->started_ns : 0; }

double length_of(Interval interval) { return static_cast<double>(interval.end - interval.start); }

}  // namespace

Follower::Follower(LogFile log, const Filter& filter, NameTable& names, SpillFile& spill)
    : log_(std::move(log)), rows_(log_, filter, names, 0, {.follow = true}), spill_(spill) {}

bool Follower::continues_as(const LogFile& now) const {
  return now.size >= log_.size && start_of(now) == start_of(log_);
}

Warnings Follower::damage() {
  Warnings warnings;
  rows_.reader().damage().describe(log_.name, warnings);
  return warnings;
}

LogStatus Follower::poll(LogFile now, std::int64_t now_ns, std::int64_t window_ns) {
  log_ = std::move(now);
  read_new_rows();

  LogStatus status{log_.notes ? liveness_of(*log_.notes) : Liveness::unknown, count_};
  if (count_ == 0) return status;
  const bool over = status.liveness == Liveness::ended || status.liveness == Liveness::killed;
  const std::int64_t end_ns = over ? last_ns_ : std::max(last_ns_, now_ns - writing_delay_ns);
  const Interval window{std::max(end_ns - window_ns, first_ns_.value_or(end_ns)), end_ns};
  status.busy_is_sum = !rows_.segment().has(Column::gpustarttimestamp);
  status.busy = status.busy_is_sum ? busy_by_sum(window) : busy_by_starts(window);
  status.counting = last_slowed_ns_ > window.start;
  status.idle_ns = std::max(0.0, length_of({last_ns_, now_ns}));

  for (const auto& entry : by_name_) {
    if (entry.first != nullptr && entry.first->kind == Kind::kernel) status.kernels.push_back(entry);
  }
  const auto order = [](const RowSums& sums) {
    return std::pair(!sums.only_slowed(), sums.best().total_for(sums.calls()));
  };
  std::stable_sort(status.kernels.begin(), status.kernels.end(),
                   [&](const auto& a, const auto& b) { return order(a.second) > order(b.second); });
  return status;
}

void Follower::read_new_rows() {
  BatchWriter intervals(spill_);
  const auto written_ns = static_cast<std::int64_t>(log_.modified_ns);
  // Rows without starts are placed between two polls. Those of the first poll are placed only if the notes
  // say when the process began.
  const std::int64_t since_ns = count_ > 0           ? last_ns_
                                : start_of(log_) > 0 ? static_cast<std::int64_t>(start_of(log_))
                                                     : written_ns;
  UnplacedWork work{{since_ns, written_ns}};
  for (rows_.reader().resume(); rows_.next(); ++count_) {
    const Launch& launch = rows_.launch();
    const Record& record = rows_.record();
    if (launch.slot >= by_name_.size()) by_name_.resize(launch.slot + 1);
    by_name_[launch.slot].first = launch.name;
    by_name_[launch.slot].second.add(record);

    const bool placed = record.has(Column::gpustarttimestamp);
    const Interval during = placed ? Interval{launch.start_ns, launch.end_ns} : work.during;
    if (placed) intervals.add(during);
    if (!placed) work.gpu_ns += record[Column::gputime];
    first_ns_ = std::min(during.start, first_ns_.value_or(during.start));
    last_ns_ = std::max(last_ns_, during.end);
    if (record.slowed) last_slowed_ns_ = std::max(last_slowed_ns_, during.end);
  }
  for (const Batch& batch : intervals.take()) batches_.push_back(batch);
  if (work.gpu_ns > 0 && length_of(work.during) > 0) unplaced_.push_back(work);
}

std::optional<double> Follower::busy_by_starts(Interval window) {
  // When the job ends, the window moves back to end at its last row, so those batches are kept.
  const std::int64_t needed_from_ns = last_ns_ - (window.end - window.start);
  std::erase_if(batches_, [&](const Batch& batch) { return batch.extent.end <= needed_from_ns; });
  if (length_of(window) <= 0) return std::nullopt;
  return static_cast<double>(covered_time(spill_, batches_, window.start)) / length_of(window);
}

std::optional<double> Follower::busy_by_sum(Interval window) {
  const std::int64_t needed_from_ns = last_ns_ - (window.end - window.start);
  while (!unplaced_.empty() && unplaced_.front().during.end <= needed_from_ns) unplaced_.pop_front();
  if (length_of(window) <= 0) return std::nullopt;
  double gpu_ns = 0;
  for (const UnplacedWork& work : unplaced_) {
    const double inside = length_of({std::max(work.during.start, window.start), work.during.end});
    gpu_ns += static_cast<double>(work.gpu_ns) * std::max(0.0, inside) / length_of(work.during);
  }
  return std::min(1.0, gpu_ns / length_of(window));
}

}  // namespace cuprofile::cli
