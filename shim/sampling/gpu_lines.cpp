#include "shim/sampling/gpu_lines.hpp"

#include <cmath>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::uint64_t merged_ns = 1'000'000'000;
/// Rows come seconds late while launches wait for room in the GPU's queue.
constexpr std::uint64_t rows_come_within_ns = 5'000'000'000;
constexpr std::uint64_t close_together_ns = 1'000'000;
/// CUPTI's conversion of the GPU's clock moves a little between reads.
constexpr std::uint64_t least_gap_ns = 50'000;
constexpr std::size_t most_spans = 100'000;

void merge_into(GpuSample& whole, const GpuSample& next) {
  const auto before = static_cast<double>(whole.duration_ns());
  const auto added = static_cast<double>(next.duration_ns());
  for (std::size_t figure = 0; figure < figure_count; ++figure) {
    std::optional<double>& value = whole.figures[figure];
    const std::optional<double>& more = next.figures[figure];
    if (value && more) {
      value = is_percent(figure) ? (*value * before + *more * added) / (before + added) : *value + *more;
    } else {
      value.reset();
    }
  }
  whole.end_ns = next.end_ns;
}

std::string whole_line(std::string cells) {
  cells.erase(cells.find_last_not_of(',') + 1);
  return cells + '\n';
}

}  // namespace

void GpuLines::add_row(std::uint64_t start_ns, std::uint64_t end_ns) {
  if (!in_windows_) return;
  if (!traced_.empty() && start_ns <= traced_.back().end_ns + close_together_ns) {
    traced_.back() = {std::min(traced_.back().start_ns, start_ns), std::max(traced_.back().end_ns, end_ns)};
  } else {
    traced_.push_back({start_ns, end_ns});
  }
  if (traced_.size() > most_spans) traced_.pop_front();
}

bool GpuLines::holds_a_row(const GpuSample& sample) {
  while (!traced_.empty() && traced_.front().end_ns <= sample.start_ns) traced_.pop_front();
  return !traced_.empty() && traced_.front().start_ns < sample.end_ns;
}

void GpuLines::add(const Readings& readings, const std::function<bool()>& is_full, bool last,
                   const Write& write) {
  waiting_.insert(waiting_.end(), readings.samples.begin(), readings.samples.end());
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const GpuSample& sample = waiting_.front();
    if (in_windows_ && !last && sample.end_ns + rows_come_within_ns > waiting_.back().end_ns) break;
    place(sample, is_full() || (in_windows_ && !holds_a_row(sample)), write);
  }
  if (last) end_merged(write);

  for (const auto& [stretch, state] : readings.nvml) {
    std::string line = cells(line_source::nvml, stretch);
    for (const std::optional<std::uint64_t>& value :
         {state.power_mw, state.energy_mj, state.sm_mhz, state.memory_mhz, state.throttle, state.processes,
          state.power_limit_mw, state.default_power_limit_mw}) {
      line += value ? concat(",", *value) : ",";
    }
    write(whole_line(line));
  }
}

void GpuLines::place(const GpuSample& sample, bool merges, const Write& write) {
  const std::uint64_t expected_ns = std::exchange(last_end_ns_, sample.end_ns);
  if (expected_ns != 0 && sample.start_ns > expected_ns + least_gap_ns) {
    end_merged(write);
    write(whole_line(cells(line_source::gap, {expected_ns, sample.start_ns})));
    ++gaps_;
  }
  // The host's clock can be set back.
  if (!merges || (merged_ && sample.end_ns <= merged_->end_ns)) end_merged(write);
  if (!merges) return write(whole_line(cells(line_source::sample, sample)));
  if (merged_) {
    merge_into(*merged_, sample);
  } else {
    merged_ = sample;
  }
  if (merged_->duration_ns() >= merged_ns) end_merged(write);
}

void GpuLines::end_merged(const Write& write) {
  if (merged_) write(whole_line(cells(line_source::merged, *merged_)));
  merged_.reset();
}

std::string GpuLines::cells(std::string_view source, const GpuSample& sample) const {
  std::string line = concat(device_.uuid, ",", source, ",", sample.start_ns, ",", sample.duration_ns(), ",");
  if (device_.multiprocessors > 0) line += concat(device_.multiprocessors);
  for (std::size_t figure = 0; figure < figure_count; ++figure) {
    line += ',';
    if (const std::optional<double>& value = sample.figures[figure])
      line += is_percent(figure) ? format_percent(*value) : concat(std::llround(*value));
  }
  return line;
}

}  // namespace cuprofile
