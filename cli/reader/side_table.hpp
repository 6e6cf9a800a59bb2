#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/reader/damage.hpp"
#include "cli/reader/log_file.hpp"
#include "common/format/side_tables.hpp"

namespace cuprofile::cli {

/// One line of a side table. Cells are found by the names in the file's own header, so their order is free.
///
/// Asking for a column that the file lacks ends the reading, and asking for a number where there is none
/// skips the line. Both do so by an exception that `read_side_table` turns into a warning.
class SideRow {
 public:
  SideRow(std::span<const std::string> header, std::span<const std::string_view> cells,
          std::span<const std::string> undeclared)
      : header_(header), cells_(cells), undeclared_(undeclared) {}

  /// As written, still escaped.
  std::string_view cell(std::string_view column) const;

  std::string text(std::string_view column) const;
  std::uint64_t number(std::string_view column) const;

  /// For a column that not every table, or not every release, has.
  bool has(std::string_view column) const;
  std::uint64_t number_or_zero(std::string_view column) const;

  /// The file's columns beyond those of the declaration: its counters.
  std::span<const std::string> undeclared_columns() const { return undeclared_; }

 private:
  std::span<const std::string> header_;
  std::span<const std::string_view> cells_;
  std::span<const std::string> undeclared_;
};

/// Streams the table that lies beside `log`, if there is one. What cannot be used becomes a warning and not
/// an error: the log is worth reading without it.
void read_side_table(const LogFile& log, const SideTable& table, Warnings& warnings,
                     const std::function<void(const SideRow&)>& take);

/// For a table that grows: only the whole lines that begin at `offset` or later, and within the file's last
/// `most_bytes`. Returns the offset to go on from. Damage is passed over in silence.
std::uint64_t read_new_lines(const LogFile& log, const SideTable& table, std::uint64_t offset,
                             std::uint64_t most_bytes, const std::function<void(const SideRow&)>& take);

}  // namespace cuprofile::cli
