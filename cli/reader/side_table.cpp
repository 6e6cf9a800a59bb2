#include "cli/reader/side_table.hpp"

#include "cli/reader/input_error.hpp"
#include "cli/reader/line_reader.hpp"
#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using Cells = std::vector<std::string_view>;

// Larger values can only be damage, and would overflow when a start and a duration are added.
constexpr std::uint64_t number_limit = std::uint64_t{1} << 62;

struct TornLine : std::exception {};

struct MissingColumn : std::runtime_error {
  explicit MissingColumn(std::string_view column)
      : std::runtime_error(concat("it has no column '", column, "'")) {}
};

void split_at_commas(std::string_view line, Cells& cells) {
  cells.clear();
  for (std::size_t comma = 0; (comma = line.find(',')) != std::string_view::npos;
       line.remove_prefix(comma + 1)) {
    cells.push_back(line.substr(0, comma));
  }
  cells.push_back(line);
}

/// Empty if the file is.
std::vector<std::string> read_column_names(LineReader& lines) {
  Line line;
  Cells cells;
  if (lines.next(line)) split_at_commas(line.text, cells);
  return {cells.begin(), cells.end()};
}

/// Returns the offset after the last whole line.
std::uint64_t read_rows(LineReader& lines, const std::vector<std::string>& header, const SideTable& table,
                        Damage& damage, const std::function<void(const SideRow&)>& take) {
  if (header.empty()) return 0;
  Line line;
  Cells cells;
  const Cells declared = split(table.columns, ",");
  std::vector<std::string> undeclared = header;
  std::erase_if(undeclared, [&](const std::string& column) { return is_among(column, declared); });
  if (undeclared.size() == header.size()) throw MissingColumn(declared.front());

  while (lines.next(line)) {
    if (line.text.empty()) continue;
    split_at_commas(line.text, cells);
    try {
      if (!line.terminated || cells.size() > header.size()) throw TornLine();
      cells.resize(header.size());
      take(SideRow(header, cells, undeclared));
    } catch (const TornLine&) {
      damage.skip(lines.number(), "it is torn or cut off");
    }
  }
  damage.cut_short = lines.cut_short();
  return line.terminated ? lines.offset() : lines.line_offset();
}

}  // namespace

std::string_view SideRow::cell(std::string_view column) const {
  const auto found = std::find(header_.begin(), header_.end(), column);
  if (found == header_.end()) throw MissingColumn(column);
  return cells_[found - header_.begin()];
}

std::string SideRow::text(std::string_view column) const { return unescape_cell(cell(column)); }

std::uint64_t SideRow::number(std::string_view column) const {
  const auto value = parse_number<std::uint64_t>(cell(column));
  if (!value || *value >= number_limit) throw TornLine();
  return *value;
}

bool SideRow::has(std::string_view column) const { return is_among(column, header_); }

std::uint64_t SideRow::number_or_zero(std::string_view column) const {
  return has(column) ? number(column) : 0;
}

void read_side_table(const LogFile& log, const SideTable& table, Warnings& warnings,
                     const std::function<void(const SideRow&)>& take) {
  const auto path = log.beside(table.suffix);
  if (!path) return;
  constexpr std::string_view consequence = "; the rest of that file is left out";
  Damage damage;
  try {
    LineReader lines(open_text(*path), path->string());
    read_rows(lines, read_column_names(lines), table, damage, take);
  } catch (const MissingColumn& error) {
    warnings.push_back(concat(path->string(), ": ", error.what(), consequence));
  } catch (const InputError& error) {
    warnings.push_back(concat(error.what(), consequence));
  }
  damage.describe(path->string(), warnings);
}

std::uint64_t read_new_lines(const LogFile& log, const SideTable& table, std::uint64_t offset,
                             std::uint64_t most_bytes, const std::function<void(const SideRow&)>& take) {
  const auto path = log.beside(table.suffix);
  if (!path) return offset;
  try {
    const std::uint64_t size = std::filesystem::file_size(*path);
    if (size == offset) return offset;
    LineReader lines(open_text(*path), path->string());
    const std::vector<std::string> header = read_column_names(lines);
    if (const std::uint64_t from = std::max(offset, size - std::min(size, most_bytes));
        from > lines.offset()) {
      // The line that holds the byte before is not new.
      lines = LineReader(open_text(*path, from - 1), path->string(), from - 1);
      read_column_names(lines);
    }
    Damage damage;
    return read_rows(lines, header, table, damage, take);
  } catch (const std::runtime_error&) {
    return offset;
  }
}

}  // namespace cuprofile::cli
