#include "cli/features/gpu_metrics/kernel_fit.hpp"

#include <cmath>

#include "cli/features/gpu_metrics/gpu_table.hpp"
#include "cli/features/gpu_metrics/shape_columns.hpp"
#include "cli/job/launch_reader.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr int warp_lanes = 32;

using enum cuprofile::Figure;

/// In place of `cycles`, the fit has the percentage by which the clock is below its highest. Unlike cycles,
/// that is 0 for most kernels, so it can be added over kernels that overlap.
constexpr std::array fitted_figures{cycles, dram_read, dram_write, dram,  l2,    l1,
                                    issue,  tensor,    fp64,       warps, active};
constexpr std::array shares_of_cycles{l1, issue, tensor, fp64, warps, active};

constexpr std::size_t most_fitted_columns = 512;
constexpr std::size_t samples_for_a_column = 4;
constexpr std::size_t fewest_samples = 20;
constexpr double classes_in_a_doubling = 4;

/// Shares of a peak.
constexpr double least_share_of_noise = 0.002;
constexpr double highest_idle_rate = 0.2;
constexpr double largest_error = 0.25;

/// Multiprocessors may be this much more active than the rows explain, as a share of the sample.
constexpr double most_unexplained = 0.1;
/// Such samples come at the edges of traced stretches. Where more are such, someone else is at work.
constexpr double most_unexplained_samples = 0.25;
constexpr double most_unseen_time = 0.2;

// What the residues do not show, as it recurs in every step of a job: a rate varies within a launch, and the
// caches carry some microseconds' worth of traffic over from one kernel to the next.
constexpr double relative_bias = 0.03;
constexpr double carried_over_ns = 4000;
constexpr double most_carried_over = 0.25;  ///< Of the launch's own traffic.
constexpr double bias_of_peak = 0.01;

double real(std::uint64_t number) { return static_cast<double>(number); }

std::uint64_t product(const std::array<std::uint64_t, 3>& size) { return size[0] * size[1] * size[2]; }

class GpuFit {
 public:
  GpuFit(Job& job, SpillFile& spill, const SampledGpu& gpu) : job_(job), gpu_(gpu) {
    const Batches rows = spill_rows(spill);
    times_.resize(columns_.choose(
        std::clamp(gpu.fine_samples / samples_for_a_column, std::size_t{8}, most_fitted_columns)));
    fit_.emplace(times_.size(), fitted_figures.size());
    add_samples({spill, rows});
  }

  FiguresByName figures() const;

 private:
  struct Kernel {
    std::vector<std::pair<std::size_t, double>> times;  ///< By column, of those that were sampled.
    double seen_ns = 0;
    KernelFigures figures;
  };

  Batches spill_rows(SpillFile& spill);
  void add_samples(EventReader<1> rows);
  void add_sample(const GpuSample& sample);
  bool is_shared(const GpuSample& sample) const;
  double peak_of(GpuFigure figure) const;
  std::map<std::string_view, Kernel> kernels() const;
  void solve(const std::vector<Kernel*>& kernels) const;
  void add_bias(KernelFigures& kernel) const;

  Job& job_;
  const SampledGpu& gpu_;
  ShapeColumns columns_;
  std::map<std::uint64_t, Stretch> processes_;  ///< By id: from the first row to the last.

  std::vector<Event<1>> running_;  ///< By their starts, with their shapes.
  std::vector<double> times_;      ///< By column, in the present sample.
  std::optional<RateFit> fit_;
  double sampled_ns_ = 0;
  std::size_t shared_samples_ = 0;
  std::size_t unexplained_samples_ = 0;
};

/// All rows, whatever the filter: each one moves the counters. Their times are Unix times, as the samples'
/// are.
Batches GpuFit::spill_rows(SpillFile& spill) {
  EventWriter<1> writer(spill);
  std::unordered_map<std::string_view, const Name*> known;  // A cache, to avoid `NameTable`'s lock.
  for (const std::size_t log : gpu_.logs) {
    const LogFile& file = job_.logs[log];
    for (LogReader reader(file); reader.next();) {
      const Record& record = reader.record();
      if (!record.has(Column::gpustarttimestamp)) continue;
      auto name = known.find(record.method);
      if (name == known.end()) {
        const Name& found = job_.names.find(record.method);
        name = known.emplace(found.method, &found).first;
      }
      const std::uint64_t start = unix_start_of(record, file).value_or(0);
      const std::uint64_t ns = record[Column::gputime];
      const std::size_t shape =
          columns_.find_or_add({record.slowed ? nullptr : name->second,
                                record.has(Column::gridsize_x) ? product(record.size(Column::gridsize_x)) : 0,
                                product(record.size(Column::threadblocksize_x)),
                                static_cast<int>(classes_in_a_doubling * std::log2(1 + real(ns)))});
      if (gpu_.chosen.overlaps(start, start + 1)) {
        ++columns_.uses[shape].launches;
        columns_.uses[shape].time_ns += ns;
      }
      processes_[file.notes ? file.notes->pid : 0].cover(start, start + ns);
      writer.add({static_cast<std::int64_t>(start), static_cast<std::int64_t>(start + ns)}, {shape});
    }
  }
  return writer.take();
}

void GpuFit::add_samples(EventReader<1> rows) {
  std::uint64_t last_start_ns = 0;
  Warnings said_before;
  for (const std::size_t log : gpu_.tables) {
    read_gpu_table(job_.logs[log], said_before, [&](const GpuLine& line) {
      const GpuSample& sample = line.sample;
      if (line.gpu != gpu_.uuid || line.source != line_source::sample || sample.start_ns <= last_start_ns ||
          !gpu_.chosen.overlaps(sample.start_ns, sample.end_ns))
        return;
      last_start_ns = sample.start_ns;
      const Interval during{static_cast<std::int64_t>(sample.start_ns),
                            static_cast<std::int64_t>(sample.end_ns)};
      std::erase_if(running_, [&](const Interval& row) { return row.end <= during.start; });
      for (; !rows.done() && rows.event().start < during.end; rows.next()) {
        if (rows.event().end > during.start) running_.push_back(rows.event());
      }
      if (!running_.empty()) add_sample(sample);
    });
  }
}

// Processes take turns on a GPU, and a kernel's time includes the turns of the others.
bool GpuFit::is_shared(const GpuSample& sample) const {
  const auto holds_sample = [&](const Stretch& stretch) {
    return stretch.overlaps(sample.start_ns, sample.end_ns);
  };
  if (std::ranges::count_if(processes_, [&](const auto& entry) { return holds_sample(entry.second); }) > 1)
    return true;
  return std::any_of(gpu_.crowded.upper_bound(processes_.size()), gpu_.crowded.end(),
                     [&](const auto& entry) { return std::ranges::any_of(entry.second, holds_sample); });
}

void GpuFit::add_sample(const GpuSample& sample) {
  if (is_shared(sample)) {
    ++shared_samples_;
    return;
  }
  std::ranges::fill(times_, 0);
  double busy_ns = 0;
  std::uint64_t busy_until = sample.start_ns;
  for (const Event<1>& row : running_) {
    const std::uint64_t start = std::max<std::uint64_t>(row.start, sample.start_ns);
    const std::uint64_t end = std::max(start, std::min<std::uint64_t>(row.end, sample.end_ns));
    times_[columns_.uses[row.values[0]].column] += real(end - start);
    if (end > busy_until) busy_ns += real(end - std::max(start, busy_until));
    busy_until = std::max(busy_until, end);
  }
  const double ns = real(sample.duration_ns());
  times_[ShapeColumns::idle] = ns - busy_ns;
  if (sample.figures[index_of(active)].value_or(0) / 100 > busy_ns / ns + most_unexplained) {
    ++unexplained_samples_;
    return;
  }

  const std::optional<double>& elapsed = sample.figures[index_of(cycles)];
  const double ns_at_top_clock =
      elapsed && gpu_.top_cycles_per_ns > 0 ? *elapsed / gpu_.top_cycles_per_ns : ns;
  std::array<double, fitted_figures.size()> totals{100 * (ns - ns_at_top_clock)};
  for (std::size_t q = 1; q < fitted_figures.size(); ++q) {
    const std::size_t figure = index_of(fitted_figures[q]);
    if (!sample.figures[figure] && gpu_.figures[figure].mean()) return;
    const double weight = is_among(fitted_figures[q], shares_of_cycles) ? ns_at_top_clock
                          : is_percent(figure)                          ? ns
                                                                        : 1;
    totals[q] = weight * sample.figures[figure].value_or(0);
  }
  std::vector<std::pair<std::size_t, double>> times;
  for (std::size_t column = 0; column < times_.size(); ++column) {
    if (times_[column] > 0) times.emplace_back(column, times_[column]);
  }
  fit_->add(times, totals);
  sampled_ns_ += ns;
}

/// For a nanosecond. 0 for a figure that the GPU does not give.
double GpuFit::peak_of(GpuFigure figure) const {
  const auto mean = [this](GpuFigure of) { return gpu_.figures[index_of(of)].mean(); };
  if (figure == cycles) return 100;
  if (!mean(figure)) return 0;
  if (is_percent(index_of(figure))) return 100;
  // Where DRAM was so idle that its share was rounded away, any GPU's peak will do as a bound.
  constexpr double least_dram_share = 0.1;
  constexpr double highest_peak = 10'000;
  const double share = mean(dram).value_or(0);
  return share < least_dram_share
             ? highest_peak
             : 100 * (mean(dram_read).value_or(0) + mean(dram_write).value_or(0)) / share;
}

std::map<std::string_view, GpuFit::Kernel> GpuFit::kernels() const {
  std::map<std::string_view, Kernel> all;
  for (const auto& [shape, launches, time_ns, column] : columns_.uses) {
    if (launches == 0 || shape.name == nullptr || shape.name->kind != Kind::kernel) continue;
    Kernel& kernel = all[shape.name->text];
    kernel.figures.launches += real(launches);
    kernel.figures.threads += real(launches) * real(shape.blocks) * real(shape.threads);
    kernel.figures.time_ns += real(time_ns);
    kernel.figures.multiprocessors = gpu_.multiprocessors;
    if (shape.blocks > 0 && shape.blocks < gpu_.multiprocessors)
      kernel.figures.few_blocks_ns += real(time_ns);
    if (shape.threads > 0 && shape.threads < warp_lanes)
      kernel.figures.empty_lanes_ns += real(time_ns) * (1 - real(shape.threads) / warp_lanes);
    if (column == ShapeColumns::others || !fit_->has_seen(column)) continue;
    kernel.seen_ns += real(time_ns);
    auto entry = std::ranges::find(kernel.times, column, &std::pair<std::size_t, double>::first);
    if (entry == kernel.times.end()) entry = kernel.times.insert(entry, {column, 0});
    entry->second += real(time_ns);
  }
  return all;
}

void GpuFit::solve(const std::vector<Kernel*>& kernels) const {
  std::vector<RateFit::Times> groups(kernels.size());
  std::ranges::transform(kernels, groups.begin(),
                         [](Kernel* kernel) { return RateFit::Times(kernel->times); });
  std::vector<double> clock_shares(kernels.size(), 1);
  for (std::size_t q = 0; q < fitted_figures.size(); ++q) {
    const GpuFigure figure = fitted_figures[q];
    const double peak = peak_of(figure);
    if (peak == 0) continue;
    std::vector<double> highest(times_.size(), peak);
    highest[ShapeColumns::idle] *= highest_idle_rate;
    const std::vector<RateFit::Total> totals =
        fit_->solve(q, highest, least_share_of_noise * peak * sampled_ns_ / real(fit_->samples()), groups);
    for (std::size_t k = 0; k < kernels.size(); ++k) {
      const auto& [sum, error_alone] = totals[k];
      const double seen_ns = kernels[k]->seen_ns;
      KernelFigures& kernel = kernels[k]->figures;
      if (figure == cycles) {
        constexpr double slowest_clock = 0.1;
        clock_shares[k] = std::max(1 - sum.value / seen_ns / 100, slowest_clock);
        continue;
      }
      const double tolerable = largest_error * peak * seen_ns;
      if (sum.error > tolerable) {
        if (figure != active && 2 * error_alone < tolerable)
          kernel.reason = std::max(kernel.reason, Unfitted::inseparable);
        continue;
      }
      const double scale =
          kernel.time_ns / seen_ns / (is_among(figure, shares_of_cycles) ? clock_shares[k] : 1);
      kernel.totals[index_of(figure)] = {scale * sum.value,
                                         scale * sum.error + peak * (kernel.time_ns - seen_ns)};
    }
  }
}

void GpuFit::add_bias(KernelFigures& kernel) const {
  const double dram_share = kernel.percent(dram).value_or(Estimate{}).value / 100;
  const double carried_ns =
      std::min(carried_over_ns * kernel.launches, most_carried_over * dram_share * kernel.time_ns);
  for (const GpuFigure figure : fitted_figures) {
    std::optional<Estimate>& total = kernel.totals[index_of(figure)];
    const bool is_dram = figure == dram || !is_percent(index_of(figure));
    if (total) {
      total->error += relative_bias * total->value +
                      peak_of(figure) * (bias_of_peak * kernel.time_ns + (is_dram ? carried_ns : 0));
    }
  }
}

FiguresByName GpuFit::figures() const {
  const std::size_t used = fit_->samples();
  const bool has_stranger =
      real(unexplained_samples_) > most_unexplained_samples * real(used + unexplained_samples_) &&
      unexplained_samples_ >= fewest_samples;
  const Unfitted reason =
      has_stranger || shared_samples_ > used ? Unfitted::shared_gpu : Unfitted::few_samples;
  std::size_t seen_columns = 0;
  for (std::size_t column = 0; column < times_.size(); ++column)
    seen_columns += fit_->has_seen(column) ? 1 : 0;
  const bool can_solve = !has_stranger && used >= std::max(fewest_samples, 2 * seen_columns);

  std::map<std::string_view, Kernel> all = kernels();
  std::vector<Kernel*> solvable;
  for (auto& [name, kernel] : all) {
    kernel.figures.reason = reason;
    if (can_solve && kernel.seen_ns >= (1 - most_unseen_time) * kernel.figures.time_ns &&
        kernel.seen_ns >= sampled_ns_ / real(used)) {
      solvable.push_back(&kernel);
    }
  }
  if (!solvable.empty()) solve(solvable);

  FiguresByName result;
  for (auto& [name, kernel] : all) {
    // A verdict needs every unit: the missing one may be at its peak.
    const KernelFigures& own = kernel.figures;
    const bool is_whole =
        can_solve && std::all_of(fitted_figures.begin() + 1, fitted_figures.end(), [&](GpuFigure figure) {
          return figure == active || peak_of(figure) == 0 || own.totals[index_of(figure)];
        });
    if (is_whole) add_bias(kernel.figures);
    result[name] = is_whole ? own : KernelFigures{.reason = own.reason};
  }
  return result;
}

}  // namespace

FiguresByName fit_kernels(Job& job, SpillFile& spill, const SampledGpu& gpu) {
  return GpuFit(job, spill, gpu).figures();
}

}  // namespace cuprofile::cli
