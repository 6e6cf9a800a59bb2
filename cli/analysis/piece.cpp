#include "cli/analysis/piece.hpp"

#include "cli/analysis/launch_reader.hpp"

namespace cuprofile::cli {
namespace {

class PieceSummer {
 public:
  PieceSummer(const Piece& piece, Spill& spill) : own_(spill), slowed_(spill) {
    if (piece.bar_budget > 0) lanes_.emplace(piece.bar_budget);
  }

  void add(LaunchReader& rows) {
    const Record& record = rows.record();
    const Launch& launch = rows.launch();
    if (rows.block().index >= result_.blocks.size()) catch_up(rows.reader().blocks());
    if (launch.slot >= result_.tallies.size()) result_.tallies.resize(launch.slot + 1);

    NamedTally& named = result_.tallies[launch.slot];
    named.name = launch.name;
    named.tally.add(record);
    // The Visual Profiler's export fills a copy's counter cells with zeros.
    if (launch.name->kind == Kind::kernel) add_counters(record, named.counters);

    BlockWork& work = result_.blocks.back();
    ++work.rows;
    if (record.has(Column::gpustarttimestamp)) {
      (record.slowed ? slowed_ : own_).add({launch.start_ns, launch.end_ns});
    } else {
      ++work.rows_without_start;
    }
    if (lanes_) {
      const LaneKey lane{work.block.index, LaneKey::Type::stream, record.value_or(Column::streamid, 0), 0,
                         record.slowed};
      lanes_->add(lane, launch.start_ns, launch.end_ns, launch.name->text);
    }
  }

  PieceResult finish(LaunchReader& rows) {
    catch_up(rows.reader().blocks());
    close_block();
    std::erase_if(result_.tallies, [](const NamedTally& named) { return named.name == nullptr; });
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
      if (const std::optional<Decimal>& value = record.counters[i]) sums[counter_places_[i]].add(*value);
    }
  }

  void catch_up(const std::deque<Block>& blocks) {
    while (result_.blocks.size() < blocks.size()) {
      close_block();
      const Block& block = blocks[result_.blocks.size()];
      result_.blocks.push_back({block});
      counter_places_.clear();
      for (const std::string& counter : block.counters) {
        const auto place = std::find(result_.counters.begin(), result_.counters.end(), counter);
        counter_places_.push_back(place - result_.counters.begin());
        if (place == result_.counters.end()) result_.counters.push_back(counter);
      }
    }
  }

  void close_block() {
    if (result_.blocks.empty()) return;
    result_.blocks.back().own = own_.take();
    result_.blocks.back().slowed = slowed_.take();
  }

  PieceResult result_;
  std::vector<std::size_t> counter_places_;  ///< Of the current block's counters among the piece's.
  BatchWriter own_;
  BatchWriter slowed_;
  std::optional<LaneBuilder> lanes_;
};

}  // namespace

PieceResult read_piece(Job& job, const Piece& piece, Spill& spill) {
  LaunchReader rows(job.logs[piece.log], job.filter, job.names, job.origin_ns(), piece.range);
  PieceSummer summer(piece, spill);
  while (rows.next()) summer.add(rows);
  return summer.finish(rows);
}

}  // namespace cuprofile::cli
