#pragma once

#include <string>
#include <vector>

#include "cli/reader/cells.hpp"
#include "cli/reader/header.hpp"
#include "cli/reader/line_reader.hpp"
#include "cli/reader/record.hpp"

namespace cuprofile::cli {

/// Turns the lines below a column line into records, in either format and as a spreadsheet saves them.
class RowParser {
 public:
  /// False if the line is no whole row; `fault` then says why.
  bool parse(const Line& line, const Segment& segment);

  const Record& record() const { return record_; }
  const std::string& fault() const { return fault_; }

  /// How many counts and timestamps had an exponent: a spreadsheet has dropped their last digits.
  std::uint64_t rounded_cells() const { return rounded_cells_; }

 private:
  bool parse_cells(const Line& line, const Segment& segment);
  void clear(const Segment& segment);
  bool parse_csv(const Line& line, const Segment& segment);
  bool parse_key_value(const Line& line, const Segment& segment);
  bool store(const Field& field, std::string_view text);
  bool store_hex(const Field& field, std::string_view text);
  bool reaches_last_field(const Segment& segment, bool last_cell_closed) const;
  bool fail(std::string why);

  Record record_;
  std::string fault_;
  std::string method_;
  std::vector<std::string> cells_;
  NumberReader numbers_;
  std::uint64_t rounded_cells_ = 0;
  bool start_rounded_ = false;  ///< In this row.
  bool full_stamps_ = false;    ///< Timestamps in this file have had all 16 digits.
};

}  // namespace cuprofile::cli
