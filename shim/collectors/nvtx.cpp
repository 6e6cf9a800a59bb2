#include "shim/collectors/nvtx.hpp"

#include <algorithm>

#include "common/format/escape.hpp"
#include "common/support/text.hpp"
#include "shim/collectors/collectors.hpp"
#include "shim/output/side_file.hpp"

namespace cuprofile {
namespace {

const CollectorMaker nvtx_maker(&nvtx_ranges_table,
                                [](const CollectorParts& parts) -> std::unique_ptr<Collector> {
                                  return std::make_unique<NvtxTable>(parts.run);
                                });

}  // namespace

void NvtxTable::add(const Activity& activity) {
  if (!activity.work.call.ranges) return;
  const std::uint64_t gputime_ns = std::max<std::uint64_t>(activity.row.end_ns - activity.row.start_ns, 1);
  for (const std::shared_ptr<Range>& range : *activity.work.call.ranges) {
    RangeTotals& totals = range->totals;
    ++(activity.slowed ? totals.slowed_rows : totals.rows);
    (activity.slowed ? totals.slowed_gputime_ns : totals.gputime_ns) += gputime_ns;
  }
}

void NvtxTable::poll(const Pass& pass, SideFile* file) {
  NvtxRanges& ranges = NvtxRanges::instance();
  if (pass.is_last) pass.calls.release_ranges();
  for (const RangeTotals& range : ranges.take_finished()) {
    if (run_.windows.misses({range.start_ns, range.end_ns})) continue;
    file->append(concat(range.start_ns, ",", range.end_ns - range.start_ns, ",", range.thread, ",",
                        range.depth, ",", range.rows, ",", range.gputime_ns, ",", range.slowed_rows, ",",
                        range.slowed_gputime_ns, ",", escape_cell(range.name), "\n"));
  }
  file->count_lost(ranges.take_dropped());
}

void NvtxTable::annotate(Notes& notes) const {
  if (NvtxRanges::instance().has_seen_ranges() || !may_have_missed_ranges_) return;
  notes.tables[&nvtx_ranges_table].missing["ranges"] =
      "no NVTX range of the program's own reached cuprofile; if it has some, set NVTX_INJECTION64_PATH to "
      "the shim "
      "too, as 'cuprofile env' does";
}

}  // namespace cuprofile
