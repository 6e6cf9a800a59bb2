#include "cli/analysis/sums.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::uint64_t warp_size = 32;

std::uint64_t warps_of(const Record& record) {
  const auto grid = record.size(Column::gridsize_x);
  const auto block = record.size(Column::threadblocksize_x);
  return grid[0] * grid[1] * grid[2] * ((block[0] * block[1] * block[2] + warp_size - 1) / warp_size);
}

}  // namespace

void RowSums::add(const Record& record) {
  const std::uint64_t ns = record[Column::gputime];
  (record.slowed ? slowed : own).add(ns);
  if (record.has(Column::occupancy)) occupancy.add({record[Column::occupancy]});
  if (record.has(Column::memtransfersize)) {
    bytes.add({record[Column::memtransfersize]});
    bytes_ns += ns;
  }
  // Without the grid's depth, the number of warps is not known.
  if (record.slowed && record.has(Column::gridsize_z) && record.has(Column::threadblocksize_x)) {
    counted_warps.add({warps_of(record)});
  }
}

RowSums& RowSums::operator+=(const RowSums& other) {
  own += other.own;
  slowed += other.slowed;
  bytes += other.bytes;
  bytes_ns += other.bytes_ns;
  occupancy += other.occupancy;
  counted_warps += other.counted_warps;
  return *this;
}

}  // namespace cuprofile::cli
