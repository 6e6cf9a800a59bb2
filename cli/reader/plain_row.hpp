#pragma once

#include <string_view>

#include "cli/reader/header.hpp"
#include "cli/reader/record.hpp"

namespace cuprofile::cli {

/// Reads a row that is spelled exactly as a profiler writes it, in either format. This is where a report
/// spends its time. False for anything else, which `RowParser` then reads with more patience.
bool read_plain_row(std::string_view line, const Block& block, Record& record);

/// Whether a row can have this method. What is left of a torn line often cannot.
bool is_plausible_method(std::string_view method);

}  // namespace cuprofile::cli
