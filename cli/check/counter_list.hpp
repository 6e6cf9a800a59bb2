#pragma once

#include <string>

#include "cli/check/named_chip.hpp"

// The counter map, written out for people.
namespace cuprofile::cli {

/// For a terminal. With a chip, it says which counters that lacks, and names only the metrics that it has.
std::string counters_as_text(NamedChip* chip);

/// The tables of docs/counters.md.
std::string counters_as_markdown();

}  // namespace cuprofile::cli
