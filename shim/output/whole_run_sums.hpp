#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/format/row.hpp"
#include "shim/output/busy_minutes.hpp"

namespace cuprofile {

/// What all rows of one log add up to, whether or not the log took them.
class WholeRunSums {
 public:
  explicit WholeRunSums(std::vector<std::string> counters) : counters_(std::move(counters)) {}

  /// `row.method` must stay where it is. `sampled` is for the later windows of `tracesample`.
  void add(const Row& row, bool slowed, bool sampled);

  /// The text of `sums_table`.
  std::string table() const;

  /// No less than the size of `table()`, but for numbers of unusual length.
  std::size_t expected_bytes() const;

 private:
  struct Key {
    std::string_view method;
    std::array<std::uint32_t, 3> grid{};  ///< Both are 0 for a copy, and once there are too many shapes.
    std::array<std::uint32_t, 3> block{};
    bool slowed = false;
    bool sampled = false;

    bool operator==(const Key& other) const;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept;
  };

  /// Of a value that only some launches have.
  struct Total {
    unsigned __int128 thousandths = 0;
    std::uint64_t launches = 0;

    void add(unsigned __int128 value);
    std::string cells() const;
  };

  struct Sums {
    std::uint64_t calls = 0;
    std::uint64_t total_ns = 0;
    std::uint64_t min_ns = UINT64_MAX;
    std::uint64_t max_ns = 0;
    std::optional<std::uint64_t> bytes;
    Total occupancy;
    std::vector<Total> counters;
  };

  Sums& sums_of(Key key);

  std::vector<std::string> counters_;
  std::unordered_map<Key, Sums, Hash> sums_;
  std::size_t line_bytes_ = 0;
  BusyMinutes busy_;
};

}  // namespace cuprofile
