#pragma once

#include <string_view>

#include "cli/reader/header.hpp"
#include "cli/reader/record.hpp"

namespace cuprofile::cli {

/// The fast path, in which a report spends its time: a row spelled exactly as a profiler writes it, in either
/// format. False for any other line; `RowParser` then tries the spellings of spreadsheets.
bool read_plain_row(std::string_view line, const Segment& segment, Record& record);

/// False for what a torn line leaves in the method's cell: nothing, a number, or NUL bytes.
bool is_plausible_method(std::string_view method);

}  // namespace cuprofile::cli
