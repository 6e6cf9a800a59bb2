#include "cli/analysis/scan.hpp"

#include <fmt/format.h>

#include <mutex>

#include "cli/analysis/chunk.hpp"
#include "cli/analysis/gpus.hpp"
#include "cli/analysis/host_spans.hpp"
#include "cli/analysis/launch_reader.hpp"
#include "cli/analysis/source_lines.hpp"
#include "cli/output/progress_bar.hpp"
#include "cli/reader/input_error.hpp"
#include "cli/reader/parallel.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

// More threads would add memory and no speed: beyond this, the file system is the limit.
constexpr unsigned most_threads = 64;

/// Rows without a start are placed one after the other, which a thread that begins midway cannot do.
bool can_split(const LogFile& log, bool places_rows) {
  if (log.pipe) return false;
  const LogReader reader(log);
  return reader.seekable() && (!places_rows || reader.segment().has(Column::gpustarttimestamp));
}

std::vector<Chunk> plan_chunks(const Job& job, const ScanOptions& options, bool split) {
  const auto weight = [](const LogFile& log) { return log.pipe ? 64U << 20 : log.size + 1; };
  std::uint64_t all = 0;
  for (const LogFile& log : job.logs) all += weight(log);
  constexpr std::uint64_t chunks_per_thread = 4;
  const std::uint64_t chunk_size =
      std::max(options.min_chunk_bytes, all / (chunks_per_thread * options.threads));

  std::vector<Chunk> chunks;
  for (std::size_t index = 0; index < job.logs.size(); ++index) {
    const LogFile& log = job.logs[index];
    const bool in_parts = split && options.threads > 1 && log.size >= 2 * chunk_size &&
                          can_split(log, options.most_bars > 0 || job.filter.by_time());
    const std::uint64_t parts = in_parts ? log.size / chunk_size : 1;
    // Each log gets bars in proportion to its size. A small one gets enough for all its rows, but no more
    // than an equal share.
    constexpr std::uint64_t shortest_row = 16;
    const std::uint64_t fair_share = std::min(options.most_bars / job.logs.size(), log.size / shortest_row);
    const std::uint64_t bars = std::max(options.most_bars * weight(log) / all, fair_share) / parts + 1;
    for (std::uint64_t part = 0; part < parts; ++part) {
      Chunk chunk{index, {.begin = part * chunk_size}, options.most_bars > 0 ? bars : 0};
      if (part + 1 < parts) chunk.range.end = (part + 1) * chunk_size;
      chunks.push_back(chunk);
    }
  }
  return chunks;
}

void add_to_activities(const ChunkSums& result, std::size_t rank,
                       std::map<std::string_view, Activity>& activities) {
  for (const SumsOfName& named : result.by_name) {
    Activity& activity = activities[named.name->text];
    if (activity.method.empty() || named.name->method < activity.method) activity.method = named.name->method;
    activity.kind = named.name->kind;
    activity.sums += named.sums;
    for (std::size_t i = 0; i < named.counters.size(); ++i) {
      if (named.counters[i].rows > 0) activity.counters[result.counters[i]] += named.counters[i];
    }
    auto entry = std::partition_point(activity.by_rank.begin(), activity.by_rank.end(),
                                      [&](const auto& other) { return other.first < rank; });
    if (entry == activity.by_rank.end() || entry->first != rank)
      entry = activity.by_rank.insert(entry, {rank, {}});
    entry->second.calls += named.sums.calls();
    entry->second.own_calls += named.sums.own.calls;
    entry->second.own_ns += named.sums.own.total_ns;
    entry->second.slowed_ns += named.sums.slowed.total_ns;
  }
}

struct Pass {
  std::vector<Chunk> chunks;
  std::vector<ChunkSums> results;  ///< Without `by_name`, which is summed in `activities`.
  std::map<std::string_view, Activity> activities;
};

/// Gives nothing if a log that was split turns out to have a second header or a fault, and must be read
/// whole: a thread that begins midway knows neither the later header nor the number of its lines.
std::optional<Pass> read_chunks(Job& job, const ScanOptions& options, SpillFile& spill, bool split) {
  Pass pass{plan_chunks(job, options, split)};
  pass.results.resize(pass.chunks.size());
  ProgressBar progress(job.bytes());
  for (Chunk& chunk : pass.chunks) chunk.range.progress = progress.count();
  std::mutex mutex;
  std::atomic<bool> must_read_whole = false;
  parallel_for(pass.chunks.size(), options.threads, [&](std::size_t i) {
    const Chunk& chunk = pass.chunks[i];
    const bool is_part = chunk.range.begin > 0 || chunk.range.end != ReadOptions().end;
    ChunkSums& result = pass.results[i];
    try {
      if (!must_read_whole) result = read_chunk(job, chunk, spill);
    } catch (const InputError&) {
      if (!is_part) throw;
    }
    if (is_part && result.segments.size() != 1) must_read_whole = true;
    const std::lock_guard lock(mutex);
    add_to_activities(result, job.rank_of_log[chunk.log], pass.activities);
    std::vector<SumsOfName>().swap(result.by_name);
  });
  if (must_read_whole) return std::nullopt;
  return pass;
}

std::string label_of(const LaneKey& key, const Segment& segment, bool tell_contexts_apart) {
  std::string label = key.type == LaneKey::Type::other_streams ? "other streams"
                      : segment.has(Column::streamid)          ? concat("stream ", key.id)
                                                               : "GPU";
  if (tell_contexts_apart)
    label = fmt::format("GPU {}.{} {}", segment.device.value_or(0), segment.context.value_or(1), label);
  return key.slowed ? label + ", counted" : label;
}

/// Puts the chunks of each log together again. Returns the GPU work of each of its segments.
std::vector<std::vector<SegmentWork>> join_chunks(Pass& pass, Profile& profile) {
  Job& job = *profile.job;
  std::vector<std::vector<SegmentWork>> work(job.logs.size());
  profile.rows_of_log.resize(job.logs.size());
  for (std::size_t next = 0, log = 0; log < job.logs.size(); ++log) {
    ChunkSums whole = std::move(pass.results[next++]);
    for (; next < pass.chunks.size() && pass.chunks[next].log == log; ++next) {
      ChunkSums& part = pass.results[next];
      whole.damage.append(part.damage, whole.lines_read);
      whole.lines_read += part.lines_read;
      whole.rows_read += part.rows_read;
      add_work(whole.segments[0], part.segments[0]);
      for (auto& [key, bars] : part.lanes)
        whole.lanes[key].insert(whole.lanes[key].end(), bars.begin(), bars.end());
      part.lanes.clear();
    }

    const LogFile& file = job.logs[log];
    whole.damage.describe(file.name, job.warnings);
    if (file.notes && file.notes->rows > whole.rows_read) {
      job.warnings.push_back(fmt::format("{}: its notes count {} rows, but it holds {}", file.name,
                                         file.notes->rows.value_or(0), whole.rows_read));
    }
    for (const std::string& counter : whole.counters) {
      if (!is_among(counter, profile.counters)) profile.counters.push_back(counter);
    }
    const std::size_t rank = job.rank_of_log[log];
    const bool several =
        whole.segments.size() > 1 || std::ranges::equal_range(job.rank_of_log, rank).size() > 1;
    for (auto& [key, bars] : whole.lanes) {
      sort_by_start(bars);
      profile.lanes.push_back({rank, label_of(key, whole.segments[key.segment].segment, several), key.slowed,
                               false, std::move(bars)});
    }
    for (SegmentWork& segment : whole.segments) {
      profile.rows_of_log[log] += segment.rows;
      profile.old_counters |= !segment.segment.from_shim && !segment.segment.counters.empty();
      if (is_selected(segment.segment, job.filter)) work[log].push_back(std::move(segment));
    }
    profile.rows += profile.rows_of_log[log];
  }
  return work;
}

void add_side_tables(Profile& profile, unsigned threads, std::size_t most_bars) {
  // Kept by log, so that their order does not depend on the threads.
  std::vector<Warnings> warnings(profile.job->logs.size());
  add_host_spans(profile, threads, most_bars, warnings);
  add_source_lines(profile, threads, warnings);
  Warnings& all = profile.job->warnings;
  for (const Warnings& of_log : warnings) all.insert(all.end(), of_log.begin(), of_log.end());
}

}  // namespace

Profile scan(std::unique_ptr<Job> job, const ScanOptions& options) {
  ScanOptions settled = options;
  if (settled.threads == 0) settled.threads = std::min(usable_cores(), most_threads);
  if (options.most_bars > 0) job->prescan();

  SpillFile spill;
  std::optional<Pass> pass;
  for (bool split = true; !pass; split = false) pass = read_chunks(*job, settled, spill, split);

  Profile profile{std::move(job)};
  profile.gpus = sum_up_gpus(*profile.job, join_chunks(*pass, profile), spill, settled.threads);
  for (auto& [name, activity] : pass->activities) {
    const RowSums& sums = activity.sums;
    activity.name = name;
    activity.time_source = sums.only_slowed()      ? TimeSource::slowed
                           : sums.slowed.calls > 0 ? TimeSource::sampled
                                                   : TimeSource::measured;
    activity.times = sums.best();
    profile.activities.push_back(std::move(activity));
  }
  std::erase_if(profile.counters, [&](const std::string& counter) {
    return std::none_of(profile.activities.begin(), profile.activities.end(),
                        [&](const Activity& activity) { return activity.counters.contains(counter); });
  });
  rank_activities(profile);
  add_side_tables(profile, settled.threads, options.most_bars / 4);
  if (profile.rows == 0) profile.job->warn_of_no_rows();
  return profile;
}

}  // namespace cuprofile::cli
