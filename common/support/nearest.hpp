#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

namespace cuprofile {

/// Levenshtein's distance.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (from == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// The name that is the fewest edits away from `word`.
inline std::string_view nearest_name(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::size_t longest_compared = 128;
  word = word.substr(0, longest_compared);
  std::string_view nearest;
  std::size_t fewest = std::string_view::npos;
  for (const std::string_view name : names) {
    if (const std::size_t edits = edit_distance(word, name); edits < fewest) {
      fewest = edits;
      nearest = name;
    }
  }
  return nearest;
}

}  // namespace cuprofile
