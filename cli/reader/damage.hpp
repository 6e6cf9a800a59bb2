#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cuprofile::cli {

using Warnings = std::vector<std::string>;

/// What had to be skipped in one file.
struct Damage {
  struct Skip {
    std::uint64_t line = 0;
    std::string why;
  };
  std::vector<Skip> first_skips;
  std::uint64_t skipped = 0;
  std::uint64_t rounded_cells = 0;
  bool cut_short = false;       ///< The gzip data ends early.
  std::string unreadable_rest;  ///< Why the reading stopped before the end, with the file's name.

  void skip(std::uint64_t line, const std::string& why);

  /// Adds the damage of a later part of the file, whose lines were counted from its own start.
  void append(const Damage& later, std::uint64_t lines_before);

  /// Adds a warning for each, with the file and the line.
  void describe(const std::string& file, Warnings& warnings) const;
};

}  // namespace cuprofile::cli
