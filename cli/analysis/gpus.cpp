#include "cli/analysis/gpus.hpp"

#include "cli/reader/parallel.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// Only notes can tell that two ranks share a GPU: in the logs, most ranks say device 0.
std::string identity_of(const Job& job, std::size_t log, const Segment& segment) {
  const std::optional<Notes>& notes = job.logs[log].notes;
  const unsigned device = segment.device.value_or(0);
  if (notes && !notes->device_uuid.empty()) return concat(notes->host, " ", notes->device_uuid);
  return concat(job.rank_of_log[log], " ", segment.index, " ", device);
}

void measure(const SegmentWork& work, const SpillFile& spill, Gpu& gpu) {
  gpu.rows = work.rows;
  if (work.rows == 0 || work.rows_without_start > 0) return;
  std::vector<Batch> all = work.own;
  all.insert(all.end(), work.slowed.begin(), work.slowed.end());
  Interval span = all[0].extent;
  for (const Batch& batch : all)
    span = {std::min(span.start, batch.extent.start), std::max(span.end, batch.extent.end)};
  gpu.span_ns = static_cast<std::uint64_t>(span.end - span.start);
  gpu.busy_ns = covered_time(spill, work.own);
  if (!work.slowed.empty()) gpu.slowed_ns = covered_time(spill, std::move(all)) - gpu.busy_ns;
}

}  // namespace

void add_work(SegmentWork& into, const SegmentWork& more) {
  into.rows += more.rows;
  into.rows_without_start += more.rows_without_start;
  into.own.insert(into.own.end(), more.own.begin(), more.own.end());
  into.slowed.insert(into.slowed.end(), more.slowed.begin(), more.slowed.end());
}

std::vector<Gpu> sum_up_gpus(const Job& job, const std::vector<std::vector<SegmentWork>>& work,
                             const SpillFile& spill, unsigned threads) {
  std::vector<Gpu> gpus;
  std::vector<SegmentWork> work_of_gpu;
  std::map<std::string, std::size_t> known;
  for (std::size_t log = 0; log < work.size(); ++log) {
    for (const SegmentWork& part : work[log]) {
      const auto [entry, is_new] = known.emplace(identity_of(job, log, part.segment), gpus.size());
      if (is_new) {
        gpus.push_back({part.segment.device_name, job.rank_of(log).host, part.segment.device});
        work_of_gpu.emplace_back();
      }
      std::vector<std::size_t>& ranks = gpus[entry->second].ranks;
      if (ranks.empty() || ranks.back() != job.rank_of_log[log]) ranks.push_back(job.rank_of_log[log]);
      add_work(work_of_gpu[entry->second], part);
    }
  }
  parallel_for(gpus.size(), threads, [&](std::size_t i) { measure(work_of_gpu[i], spill, gpus[i]); });
  return gpus;
}

}  // namespace cuprofile::cli
