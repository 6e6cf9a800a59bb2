#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/reader/record.hpp"

// Cells and numbers as spreadsheets save them.
namespace cuprofile::cli {

/// The cells without their quotes and outer blanks, and without the empty ones that pad the line.
/// False if a quote is left open.
bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells);

/// Reads the numbers of one file, with either decimal mark, groups of thousands, or an exponent.
///
/// `1,234` alone is ambiguous. A log's times always have three decimals, so the first time that is read
/// settles the file's decimal mark, and the other mark then groups thousands.
class NumberReader {
 public:
  std::optional<Decimal> read(std::string_view text, bool is_time);

  void saw_decimal_point() { decimal_mark_ = '.'; }

 private:
  char decimal_mark_of(std::string_view text, bool is_time);

  char decimal_mark_ = 0;
};

}  // namespace cuprofile::cli
