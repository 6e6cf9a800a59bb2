#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shim/cupti/cubin.hpp"

namespace cuprofile {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

/// One function's part of a cubin's `.debug_line`. `cuptiGetSassToSourceCorrelation` gives only the innermost
/// line of inlined code; NVIDIA's extension of DWARF has the lines that called it.
class LineTable {
 public:
  LineTable(const Cubin& cubin, std::string_view function);

  /// The instruction's own line, and then those of the calls that it was inlined at, outwards.
  std::vector<SourceLine> inline_stack(std::uint64_t offset) const;

 private:
  struct Row {
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::int64_t line = 1;
    std::uint64_t inlined_at = 0;  ///< A row, counted from 1; or 0.
  };

  /// False if the function is not in this unit.
  bool read_unit(const Cubin& cubin, std::string_view unit, std::string_view function);

  std::vector<std::string> files_;
  std::vector<Row> rows_;
};

}  // namespace cuprofile
