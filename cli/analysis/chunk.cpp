#include "cli/analysis/chunk.hpp"

#include "cli/analysis/launch_reader.hpp"

namespace cuprofile::cli {
namespace {

class ChunkAccumulator {
 public:
  ChunkAccumulator(const Chunk& chunk, SpillFile& spill) : own_(spill), slowed_(spill) {
    if (chunk.most_bars > 0) lanes_.emplace(chunk.most_bars);
  }

  void add(LaunchReader& rows) {
    const Record& record = rows.record();
    const Launch& launch = rows.launch();
    if (rows.segment().index >= result_.segments.size()) open_new_segments(rows.reader().segments());
    if (launch.slot >= result_.by_name.size()) result_.by_name.resize(launch.slot + 1);

    SumsOfName& named = result_.by_name[launch.slot];
    named.name = launch.name;
    named.sums.add(record);
    // The Visual Profiler's export fills a copy's counter cells with zeros.
    if (launch.name->kind == Kind::kernel) add_counters(record, named.counters);

    SegmentWork& work = result_.segments.back();
    ++work.rows;
    if (record.has(Column::gpustarttimestamp)) {
      (record.slowed ? slowed_ : own_).add({launch.start_ns, launch.end_ns});
    } else {
      ++work.rows_without_start;
    }
    if (lanes_) {
      const LaneKey lane{work.segment.index, LaneKey::Type::stream, record.value_or(Column::streamid, 0), 0,
                         record.slowed};
      lanes_->add(lane, launch.start_ns, launch.end_ns, launch.name->text);
    }
  }

  ChunkSums finish(LaunchReader& rows) {
    open_new_segments(rows.reader().segments());
    close_segment();
    std::erase_if(result_.by_name, [](const SumsOfName& named) { return named.name == nullptr; });
    if (lanes_) result_.lanes = lanes_->take();
    result_.damage = rows.reader().damage();
    result_.rows_read = rows.reader().rows_read();
    result_.lines_read = rows.reader().lines_read();
    return std::move(result_);
  }

 private:
  void add_counters(const Record& record, std::vector<Sum>& sums) const {
    if (sums.size() < result_.counters.size()) sums.resize(result_.counters.size());
    for (std::size_t i = 0; i < record.counters.size(); ++i) {
      if (const std::optional<Decimal>& value = record.counters[i]) sums[counter_indices_[i]].add(*value);
    }
  }

  void open_new_segments(const std::deque<Segment>& segments) {
    while (result_.segments.size() < segments.size()) {
      close_segment();
      const Segment& segment = segments[result_.segments.size()];
      result_.segments.push_back({segment});
      counter_indices_.clear();
      for (const std::string& counter : segment.counters) {
        const auto place = std::find(result_.counters.begin(), result_.counters.end(), counter);
        counter_indices_.push_back(place - result_.counters.begin());
        if (place == result_.counters.end()) result_.counters.push_back(counter);
      }
    }
  }

  void close_segment() {
    if (result_.segments.empty()) return;
    result_.segments.back().own = own_.take();
    result_.segments.back().slowed = slowed_.take();
  }

  ChunkSums result_;
  std::vector<std::size_t> counter_indices_;  ///< For each counter of the segment, its index in the chunk's.
  BatchWriter own_;
  BatchWriter slowed_;
  std::optional<LaneBuilder> lanes_;
};

}  // namespace

ChunkSums read_chunk(Job& job, const Chunk& chunk, SpillFile& spill) {
  LaunchReader rows(job.logs[chunk.log], job.filter, job.names, job.origin_ns(), chunk.range);
  ChunkAccumulator accumulator(chunk, spill);
  while (rows.next()) accumulator.add(rows);
  return accumulator.finish(rows);
}

}  // namespace cuprofile::cli
