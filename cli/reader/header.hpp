#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/format/columns.hpp"

namespace cuprofile::cli {

enum class CellType : std::uint8_t { method, hex, thousandths, integer, counter, ignored };

CellType cell_type_of(Column column);

/// One name on the column line.
struct Field {
  std::string name;
  Column column = Column::counters;
  CellType type = CellType::ignored;
  std::size_t counter = 0;  ///< Its place among the block's counters.
  bool slows = false;       ///< A row that fills it was slowed by counting.
};

/// The header above a stretch of rows. A log has one; logs joined by `cat` or by `export` have several.
struct Block {
  std::size_t index = 0;
  std::optional<unsigned> device;
  std::string device_name;
  std::optional<unsigned> context;
  bool from_shim =
      false;  ///< Else from the old driver, whose counters cover a part of the GPU and slow nothing.
  bool exported = false;                      ///< Written by `cuprofile export`.
  std::vector<std::string> rejected_entries;  ///< The text of the `NV_Warning:` lines.

  char separator = ',';
  std::vector<Field> fields;
  std::vector<std::string> counters;
  ColumnSet columns;

  bool has(Column column) const { return columns[index_of(column)]; }
};

inline constexpr std::string_view export_marker = "CUPROFILE_EXPORT";

/// An export adds this to the stream of a counted launch: the columns that mark it as slowed may be gone.
inline constexpr std::uint64_t counted_stream_offset = 1'000'000;

/// If `line` is a `#` line, a warning or empty, puts what it says into `block` and returns true.
bool read_remark(std::string_view line, Block& block);

/// If `line` names `method` and `gputime` among its columns, puts them all into `block` and returns true.
bool read_column_line(std::string_view line, Block& block);

/// Marks the fields that slow a row: those the notes name, and without notes those the counter table does.
void mark_slowing_fields(Block& block, const std::optional<std::vector<std::string>>& from_notes);

}  // namespace cuprofile::cli
