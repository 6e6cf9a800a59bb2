#include "cli/output/safe_text.hpp"

#include <algorithm>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::string_view ellipsis = "...";

bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

/// With `...` for all that lies within more than `depth` pairs of the brackets.
std::string collapse(std::string_view name, char open, char close, int depth) {
  std::string kept;
  int level = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == close && level > 0) --level;
    if (level <= depth) kept += c;
    if (c == open && ++level == depth + 1 && i + 1 < name.size() && name[i + 1] != close) kept += ellipsis;
  }
  return level == 0 ? kept : std::string(name);
}

std::string without_namespaces(std::string_view name) {
  const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  std::string kept;
  for (const char c : name) {
    kept += c;
    if (kept.size() < 3 || !kept.ends_with("::") || !in_word(kept[kept.size() - 3])) continue;
    kept.erase(std::find_if_not(kept.rbegin() + 2, kept.rend(), in_word).base(), kept.end());
  }
  return kept;
}

}  // namespace

std::string csv_cell(std::string_view text) {
  std::string safe = printable(text);
  const std::size_t first = safe.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(safe[first]) != std::string_view::npos)
    safe.insert(0, "'");
  if (safe.find_first_of(",;\" ") == std::string::npos) return safe;
  std::string quoted = "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::size_t width_of(std::string_view safe) {
  return safe.size() - std::count_if(safe.begin(), safe.end(), continues_character);
}

std::string_view first_columns(std::string_view safe, std::size_t width) {
  std::size_t end = 0;
  for (std::size_t kept = 0; kept < width && end < safe.size(); ++kept) {
    for (++end; end < safe.size() && continues_character(safe[end]);) ++end;
  }
  return safe.substr(0, end);
}

std::string without_trimmings(std::string name, std::size_t width) {
  const auto fits = [&] { return width_of(name) <= width; };
  if (!fits() && name.starts_with("void ")) name.erase(0, 5);
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; !fits() && (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  if (!fits()) name = collapse(name, '(', ')', 0);
  if (!fits()) name = without_namespaces(name);
  return name;
}

std::string fit_name(std::string name, std::size_t width) {
  name = without_trimmings(std::move(name), width);
  const auto fits = [&] { return width_of(name) <= width; };
  constexpr int deepest_kept = 4;
  for (int depth = deepest_kept; depth >= 1 && !fits(); --depth) name = collapse(name, '<', '>', depth);
  if (fits()) return name;
  return concat(first_columns(name, width - std::min(width, ellipsis.size())), ellipsis);
}

}  // namespace cuprofile::cli
