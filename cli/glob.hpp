#pragma once

#include <glob.h>

#include <string>
#include <string_view>
#include <vector>

namespace cuprofile::cli {

/// The paths that match a shell wildcard, which may hold `{a,b}`. Hidden files match too.
inline std::vector<std::string> matching(const std::string& wildcard) {
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(wildcard.c_str(), GLOB_BRACE | GLOB_PERIOD, nullptr, &found) == 0) {
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  }
  globfree(&found);
  return paths;
}

/// The wildcard that matches `text` alone.
inline std::string without_wildcards(std::string_view text) {
  std::string wildcard;
  for (const char c : text) {
    if (std::string_view("*?[]{},\\").find(c) != std::string_view::npos) wildcard += '\\';
    wildcard += c;
  }
  return wildcard;
}

}  // namespace cuprofile::cli
