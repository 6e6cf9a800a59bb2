#include "cli/features/gpu_metrics/samples.hpp"

#include "cli/features/gpu_metrics/gpu_table.hpp"
#include "cli/features/gpu_metrics/kernel_fit.hpp"
#include "cli/job/coverage.hpp"
#include "cli/job/launch_reader.hpp"
#include "cli/reader/parallel.hpp"
#include "cli/reader/side_table.hpp"
#include "common/format/sampler_note.hpp"
#include "common/support/text.hpp"
#include "common/tables/kernel_frames.hpp"

namespace cuprofile::cli {
namespace {

/// The last sample of a run can be too short to tell the clock.
constexpr double shortest_for_clock_ns = 100e3;

void add_nvml_line(const GpuLine& line, double ns, SampledGpu& gpu) {
  gpu.watts.add(line.metered_watts(), ns);
  gpu.sm_mhz.add(line.sm_mhz, ns);
  gpu.top_mhz = std::max(gpu.top_mhz, line.sm_mhz.value_or(0));
  if (const std::uint64_t reasons =
          line.throttle & (throttle::power_cap | throttle::heat | throttle::hardware)) {
    gpu.throttle |= reasons;
    gpu.throttled_ns += ns;
    gpu.throttled_mhz.add(line.sm_mhz, ns);
  }
  if (line.power_limit_mw > 0 && line.power_limit_mw < line.default_power_limit_mw)
    gpu.lowered_limit = {line.power_limit_mw / 1000, line.default_power_limit_mw / 1000};
  if (line.processes < 2) return;
  // The count is that of the line's end, so it may hold for the next line too.
  const Stretch stretch{line.sample.start_ns, line.sample.end_ns + line.sample.duration_ns()};
  std::vector<Stretch>& crowded = gpu.crowded[line.processes];
  if (crowded.empty() || crowded.back().end_ns < stretch.start_ns) crowded.emplace_back();
  crowded.back().cover(stretch.start_ns, stretch.end_ns);
}

void add_line(const GpuLine& line, SampledGpu& gpu) {
  const GpuSample& sample = line.sample;
  if (!gpu.chosen.overlaps(sample.start_ns, sample.end_ns)) return;
  const Stretch part{std::max(sample.start_ns, gpu.chosen.start_ns),
                     std::min(sample.end_ns, gpu.chosen.end_ns)};
  const auto ns = static_cast<double>(sample.duration_ns());
  const auto chosen_ns = static_cast<double>(part.end_ns - part.start_ns);
  gpu.sampled.cover(part.start_ns, part.end_ns);
  gpu.multiprocessors = std::max(gpu.multiprocessors, line.multiprocessors);
  for (std::size_t figure = 0; figure < figure_count; ++figure) {
    if (const std::optional<double>& value = sample.figures[figure])
      gpu.figures[figure].add(is_percent(figure) ? *value : *value / ns, chosen_ns);
  }
  if (line.source == line_source::nvml) add_nvml_line(line, chosen_ns, gpu);
  if (line.source == line_source::gap) gpu.gap_ns += part.end_ns - part.start_ns;
  if (line.source != line_source::sample) return;
  ++gpu.fine_samples;
  if (ns >= shortest_for_clock_ns) {
    gpu.top_cycles_per_ns =
        std::max(gpu.top_cycles_per_ns, sample.figures[index_of(GpuFigure::cycles)].value_or(0) / ns);
  }
}

std::string label_of(const Job& job, const SampledGpu& gpu) {
  const LogFile& log = job.logs[gpu.logs.front()];
  const std::string& host = job.rank_of(gpu.logs.front()).host;
  return concat("GPU ", LogReader(log).segment().device.value_or(0), host.empty() ? "" : " on ", host);
}

bool has_green_contexts(const Job& job, const SampledGpu& gpu) {
  return std::ranges::any_of(gpu.logs, [&job](std::size_t log) {
    const std::optional<Notes>& notes = job.logs[log].notes;
    const TableNote* note = notes ? notes->table(gpu_metrics_table) : nullptr;
    return note != nullptr && note->missing.contains(std::string(bounds_in_green_contexts));
  });
}

void add_frame_sizes(Reading& reading, Samples& samples) {
  for (const SampledGpu& gpu : samples.gpus) {
    for (const std::size_t log : gpu.tables) {
      read_side_table(
          reading.job.logs[log], kernel_frames_table, reading.warnings[log], [&](const SideRow& row) {
            const auto kernel = samples.kernels.find(reading.job.names.find(row.cell("method")).text);
            if (kernel != samples.kernels.end()) kernel->second.frame_bytes = row.number("bytes");
          });
    }
  }
}

/// From the first to the last moment that is not left out, in Unix time.
Stretch chosen_time(const Coverage& coverage, std::uint64_t origin_ns) {
  const auto in_unix = [origin = static_cast<std::int64_t>(origin_ns)](std::int64_t time) {
    return static_cast<std::uint64_t>(std::max<std::int64_t>(origin + time, 0));
  };
  Stretch chosen;
  for (const Coverage::Stretch& stretch : coverage.stretches()) {
    if (stretch.state != Coverage::State::left_out)
      chosen.cover(in_unix(stretch.during.start), in_unix(stretch.during.end));
  }
  return chosen;
}

}  // namespace

std::vector<SampledGpu> find_sampled_gpus(const Job& job, std::vector<Warnings>& warnings) {
  std::map<std::string, SampledGpu, std::less<>> by_uuid;
  std::map<std::size_t, std::uint64_t> table_start_ns;
  for (std::size_t log = 0; log < job.logs.size(); ++log) {
    if (const std::optional<Notes>& notes = job.logs[log].notes)
      by_uuid[notes->device_uuid].logs.push_back(log);
  }
  for (std::size_t log = 0; log < job.logs.size(); ++log) {
    if (!job.logs[log].beside(gpu_metrics_table.suffix)) continue;
    const Coverage coverage = job.coverage(log, gpu_metrics_table);
    read_gpu_table(job.logs[log], warnings[log], [&](const GpuLine& line) {
      const auto gpu = by_uuid.find(line.gpu);
      if (gpu == by_uuid.end()) return;
      if (!is_among(log, gpu->second.tables)) {
        gpu->second.tables.push_back(log);
        const Stretch chosen = chosen_time(coverage, job.origin_ns());
        gpu->second.chosen.cover(chosen.start_ns, chosen.end_ns);
        if (gpu->second.loss.empty()) gpu->second.loss = coverage.loss();
      }
      table_start_ns.try_emplace(log, line.sample.start_ns);
      add_line(line, gpu->second);
    });
  }
  std::vector<SampledGpu> gpus;
  for (auto& [uuid, gpu] : by_uuid) {
    if (gpu.sampled.end_ns == 0) continue;
    if (!is_selected(LogReader(job.logs[gpu.logs.front()]).segment(), job.filter)) continue;
    gpu.uuid = uuid;
    gpu.label = label_of(job, gpu);
    std::ranges::sort(gpu.tables, {}, [&](std::size_t log) { return table_start_ns[log]; });
    gpus.push_back(std::move(gpu));
  }
  std::ranges::sort(gpus, {}, [](const SampledGpu& gpu) { return gpu.logs.front(); });
  return gpus;
}

Samples read_samples(Reading& reading) {
  Job& job = reading.job;
  Samples samples{&job, find_sampled_gpus(job, reading.warnings)};
  std::vector<FiguresByName> fitted(samples.gpus.size());
  parallel_for(samples.gpus.size(), reading.spilled.threads, [&](std::size_t index) {
    SampledGpu& gpu = samples.gpus[index];
    if (gpu.fine_samples > 0) fitted[index] = fit_kernels(job, reading.spill, gpu);
    const bool is_divided = has_green_contexts(job, gpu);
    for (auto& [name, figures] : fitted[index]) figures.may_be_confined = is_divided;
    if (reading.most_bars > 0) gpu.curves = thinned_curves(job, gpu, samples.gpus.size());
  });
  for (const FiguresByName& of_gpu : fitted) {
    for (const auto& [name, figures] : of_gpu) samples.kernels[std::string(name)] += figures;
  }
  add_frame_sizes(reading, samples);
  return samples;
}

}  // namespace cuprofile::cli
