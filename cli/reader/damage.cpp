#include "cli/reader/damage.hpp"

#include <fmt/format.h>

namespace cuprofile::cli {
namespace {

constexpr std::size_t most_named_lines = 10;

}  // namespace

void Damage::skip(std::uint64_t line, const std::string& why) {
  if (first_skips.size() < most_named_lines) first_skips.push_back({line, why});
  ++skipped;
}

void Damage::append(const Damage& later, std::uint64_t lines_before) {
  for (const Skip& skipped_line : later.first_skips) skip(lines_before + skipped_line.line, skipped_line.why);
  skipped += later.skipped - later.first_skips.size();
  rounded_cells += later.rounded_cells;
  cut_short = cut_short || later.cut_short;
}

void Damage::describe(const std::string& file, Warnings& warnings) const {
  for (const Skip& skipped_line : first_skips) {
    warnings.push_back(fmt::format("{}:{}: line skipped: {}", file, skipped_line.line, skipped_line.why));
  }
  if (skipped > first_skips.size()) {
    warnings.push_back(fmt::format("{}: {} more lines skipped", file, skipped - first_skips.size()));
  }
  if (rounded_cells > 0) {
    warnings.push_back(
        fmt::format("{}: {} counts or timestamps have an exponent, so a spreadsheet may have "
                    "rounded them; such timestamps are not used",
                    file, rounded_cells));
  }
  if (!unreadable_rest.empty()) warnings.push_back(unreadable_rest + "; the rows up to there were read");
  if (cut_short) warnings.push_back(file + ": the gzip data ends early; the rows up to there were read");
}

}  // namespace cuprofile::cli
