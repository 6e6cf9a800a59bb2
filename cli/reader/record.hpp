#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/format/columns.hpp"

namespace cuprofile::cli {

/// A number of the log, exactly: none has more than three decimals.
struct Decimal {
  std::uint64_t whole = 0;
  std::uint16_t thousandths = 0;
};

/// Without decimals where it has none.
std::string to_string(Decimal value);

enum class Kind : std::uint8_t { kernel, copy, memset };

Kind kind_of(std::string_view method);
std::string_view name_of(Kind kind);

/// One row as it was read. Unlike the writer's `Row`, any cell but the method and `gputime` may be absent.
struct Record {
  std::string_view method;  ///< As logged; valid until the next row is read.
  std::uint32_t filled = 0;
  /// Times in nanoseconds, and occupancy in thousandths.
  std::array<std::uint64_t, column_table.size()> cells{};
  /// One for each counter of the row's segment.
  std::vector<std::optional<Decimal>> counters;
  /// Counting made the kernel slower, so `gputime` is not its own.
  bool slowed = false;

  bool has(Column column) const { return (filled >> index_of(column) & 1U) != 0; }
  std::uint64_t operator[](Column column) const { return cells[index_of(column)]; }
  std::uint64_t value_or(Column column, std::uint64_t absent) const {
    return has(column) ? (*this)[column] : absent;
  }
  void set(Column column, std::uint64_t value) {
    cells[index_of(column)] = value;
    filled |= 1U << index_of(column);
  }

  /// The three parts of the size that begins at `x`; a part that the log lacks is 1.
  std::array<std::uint64_t, 3> size(Column x) const {
    const auto part = [&](std::size_t i) { return value_or(static_cast<Column>(index_of(x) + i), 1); };
    return {part(0), part(1), part(2)};
  }
};

static_assert(column_table.size() <= 32, "Record::filled has a bit for each column");

}  // namespace cuprofile::cli
