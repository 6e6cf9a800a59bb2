#include "cli/sums/chunk.hpp"

#include "cli/job/launch_reader.hpp"

namespace cuprofile::cli {
namespace {

// Some programs have a new shape, or a new stream, for every launch.
constexpr std::size_t most_groups = 16'384;
// The driver stages a smaller copy at once, so pinning wins nothing.
constexpr std::uint64_t least_pageable_bytes = 64U << 10;

Shape shape_of(const Record& record) {
  Shape shape;
  if (record.has(Column::gridsize_x)) shape.grid = record.size(Column::gridsize_x);
  if (record.has(Column::threadblocksize_x)) shape.block = record.size(Column::threadblocksize_x);
  return shape;
}

bool is_pageable_copy(const Record& record) {
  return record.value_or(Column::memtransferhostmemtype, 1) == 0 &&
         record.value_or(Column::memtransfersize, least_pageable_bytes) >= least_pageable_bytes;
}

class ChunkAccumulator {
 public:
  ChunkAccumulator(const Job& job, const Chunk& chunk, ActivityTable& activities, SpillFile& spill)
      : job_(job), chunk_(chunk), activities_(activities), on_gpu_(spill), launches_(spill) {
    if (chunk.most_bars > 0) lanes_.emplace(chunk.most_bars);
  }

  void add(LaunchReader& rows) {
    const Record& record = rows.record();
    const Launch& launch = rows.launch();
    if (rows.segment().index >= result_.segments.size()) open_new_segments(rows.reader().segments());
    Entry& entry = entry_of(launch, record);
    entry.group.sums.add(record);
    // The Visual Profiler's export fills a copy's counter cells with zeros.
    for (std::size_t i = 0; launch.name->kind == Kind::kernel && i < record.counters.size(); ++i) {
      if (const std::optional<Decimal>& value = record.counters[i]) entry.group.counters[i].add(*value);
    }

    SegmentWork& work = result_.segments.back();
    ++work.rows;
    if (launch.name->kind == Kind::kernel && !record.slowed && record.value_or(Column::cputime, 0) > 0)
      work.launch_times.add(record[Column::cputime]);
    const std::uint64_t tag =
        entry.tag | (has_holes_ ? stretch_tag(rows) : 0) | (record.slowed ? RowTag::slowed : 0) |
        (launch.name->kind == Kind::copy && is_pageable_copy(record) ? RowTag::pageable : 0);
    const bool has_start = record.has(Column::gpustarttimestamp);
    if (has_start || has_holes_) on_gpu_.add({launch.start_ns, launch.end_ns}, {tag});
    if (!has_start) ++work.rows_without_start;
    if (chunk_.places_launches && !record.slowed) {
      if (const std::optional<std::int64_t> called = rows.called_ns())
        launches_.add({*called, *called + (launch.end_ns - launch.start_ns)}, {tag});
    }
    if (lanes_) {
      const LaneKey lane{work.segment.index, LaneKey::Type::stream, record.value_or(Column::streamid, 0), 0,
                         record.slowed};
      lanes_->add(lane, launch.start_ns, launch.end_ns, launch.name->text);
    }
  }

  ChunkResult finish(LaunchReader& rows) {
    open_new_segments(rows.reader().segments());
    close_segment();
    if (lanes_) result_.lanes = lanes_->take();
    result_.damage = rows.reader().damage();
    result_.rows_read = rows.reader().rows_read();
    result_.lines_read = rows.reader().lines_read();
    return std::move(result_);
  }

 private:
  struct Entry {
    RowGroup group;
    std::uint64_t tag = 0;
  };

  /// What tells the groups of one name apart.
  struct Key {
    Shape shape;
    std::optional<std::uint64_t> stream;

    auto operator<=>(const Key&) const = default;
  };

  std::uint64_t stretch_tag(LaunchReader& rows) const {
    return std::uint64_t{std::min(rows.stretch_in(*chunk_.coverage), RowTag::last_stretch)}
           << RowTag::stretch_shift;
  }

  Entry& entry_of(const Launch& launch, const Record& record) {
    if (launch.slot >= entries_.size()) entries_.resize(launch.slot + 1);
    std::map<Key, Entry>& of_name = entries_[launch.slot];
    if (!keeps_groups_apart_ && !of_name.empty()) return of_name.begin()->second;

    Key key;
    if (keeps_shapes_) key.shape = shape_of(record);
    if (activities_.grouping() == Grouping::stream && record.has(Column::streamid))
      key.stream = record[Column::streamid];
    if (const auto known = of_name.find(key); known != of_name.end()) return known->second;
    if (groups_ >= most_groups) key = {};
    const auto [place, is_new] = of_name.try_emplace(key);
    Entry& entry = place->second;
    if (!is_new) return entry;
    ++groups_;
    entry.group = {launch.name, key.shape, key.stream};
    entry.group.counters.resize(result_.segments.back().segment.counters.size());
    entry.tag = activities_.number_of(entry.group) << RowTag::flag_bits;
    return entry;
  }

  void open_new_segments(const std::deque<Segment>& segments) {
    while (result_.segments.size() < segments.size()) {
      close_segment();
      const Segment& segment = segments[result_.segments.size()];
      result_.segments.push_back({segment});
      keeps_shapes_ =
          (activities_.grouping() == Grouping::shape || chunk_.most_bars > 0 || !segment.counters.empty()) &&
          (segment.has(Column::gridsize_x) || segment.has(Column::threadblocksize_x));
      keeps_groups_apart_ = keeps_shapes_ || activities_.grouping() == Grouping::stream;
    }
  }

  void close_segment() {
    if (result_.segments.empty()) return;
    SegmentWork& work = result_.segments.back();
    work.on_gpu = on_gpu_.take();
    work.launches = launches_.take();
    for (const std::map<Key, Entry>& of_name : std::exchange(entries_, {})) {
      for (const auto& [key, entry] : of_name) {
        if (chunk_.adds_to_sums)
          activities_.add(entry.group, work.segment.counters, job_.rank_of_log[chunk_.log]);
      }
    }
    groups_ = 0;
  }

  const Job& job_;
  const Chunk& chunk_;
  ActivityTable& activities_;
  const bool has_holes_ = chunk_.coverage->stretches().size() > 1 || chunk_.coverage->is_unknown();
  ChunkResult result_;

  // Of the segment that is being read.
  std::vector<std::map<Key, Entry>> entries_;  ///< By `Launch::slot`.
  std::size_t groups_ = 0;
  bool keeps_shapes_ = false;
  bool keeps_groups_apart_ = false;

  EventWriter<1> on_gpu_;
  EventWriter<1> launches_;
  std::optional<LaneBuilder> lanes_;
};

}  // namespace

void SegmentWork::add(const SegmentWork& more) {
  rows += more.rows;
  rows_without_start += more.rows_without_start;
  launch_times += more.launch_times;
  append(on_gpu, more.on_gpu);
  append(launches, more.launches);
}

ChunkResult read_chunk(Job& job, const Chunk& chunk, ActivityTable& activities, SpillFile& spill) {
  LaunchReader rows(job.logs[chunk.log], job.filter, job.names, job.origin_ns(), chunk.range);
  ChunkAccumulator accumulator(job, chunk, activities, spill);
  while (rows.next()) accumulator.add(rows);
  return accumulator.finish(rows);
}

}  // namespace cuprofile::cli
