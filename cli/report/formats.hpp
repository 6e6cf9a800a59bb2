#pragma once

#include "cli/analysis/profile.hpp"
#include "cli/output/json_writer.hpp"

// The four forms of a report; docs/reports.md describes them.
namespace cuprofile::cli {

/// Unless `all`, the tables after the first are cut to their most telling lines.
std::string text_report(const Profile& profile, std::size_t width, bool all);

void write_csv(const Profile& profile, const Sink& sink);

/// Only the first `with_ranks` activities list each rank's time.
void write_json(const Profile& profile, std::size_t with_ranks, JsonWriter& json);

void write_page(const Profile& profile, const Sink& sink);

}  // namespace cuprofile::cli
