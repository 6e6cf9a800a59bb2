#include "cli/reader/cells.hpp"

#include <cmath>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr auto npos = std::string_view::npos;

/// Takes a cell that begins with a quote off `line`, up to its closing quote.
bool take_quoted(std::string_view& line, std::string& cell) {
  while (line.starts_with('"')) {
    const std::size_t close = line.find('"', 1);
    if (close == npos) return false;
    cell += line.substr(1, close - 1);
    line.remove_prefix(close + 1);
    if (line.starts_with('"')) cell += '"';
  }
  return true;
}

/// The length of the group separator at the start of `text`, or 0.
std::size_t group_separator(std::string_view text) {
  for (const std::string_view mark : {",", ".", "'", " ", "\u00a0", "\u202f", "\xa0"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

/// The digits of a whole number whose groups, if it has any, are of three.
std::optional<std::string> ungroup(std::string_view text) {
  std::string digits;
  for (bool first = true;; first = false) {
    const std::size_t run = std::min(text.find_first_not_of("0123456789"), text.size());
    const bool last = run == text.size();
    if (first ? !last && (run == 0 || run > 3) : run != 3) return std::nullopt;
    digits += text.substr(0, run);
    if (last) return digits;
    const std::size_t mark = group_separator(text.substr(run));
    if (mark == 0) return std::nullopt;
    text.remove_prefix(run + mark);
  }
}

std::optional<Decimal> read_with_exponent(std::string text) {
  std::replace(text.begin(), text.end(), ',', '.');
  const auto value = parse_number<double>(text);
  if (!value || !(*value >= 0 && *value < 1e19)) return std::nullopt;
  const auto thousandths = static_cast<std::uint64_t>(std::lround((*value - std::floor(*value)) * 1000));
  return Decimal{static_cast<std::uint64_t>(*value) + thousandths / 1000,
                 static_cast<std::uint16_t>(thousandths % 1000)};
}

}  // namespace

bool split_cells(std::string_view line, char separator, std::vector<std::string>& cells) {
  cells.clear();
  for (bool more = true; more;) {
    std::string cell;
    while (line.starts_with(' ')) line.remove_prefix(1);
    if (!take_quoted(line, cell)) return false;
    const std::size_t end = line.find(separator);
    cell += line.substr(0, end);
    cells.emplace_back(trim(cell));
    more = end != npos;
    if (more) line.remove_prefix(end + 1);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return true;
}

/// Which of `.` and `,` is the decimal mark in `text`; 0 if it has none.
char NumberReader::decimal_mark_of(std::string_view text, bool is_time) {
  const std::size_t last = text.find_last_of(".,");
  if (last == npos) return 0;
  const char mark = text[last];
  if (text.find(mark) != last) return 0;
  const bool could_group = text.size() - last == 4 && last >= 1 && last <= 3 && text[0] != '0';
  if (!could_group || (is_time && decimal_mark_ == 0)) decimal_mark_ = mark;
  return mark == decimal_mark_ ? mark : '\0';
}

std::optional<Decimal> NumberReader::read(std::string_view text, bool is_time) {
  if (text.find_first_of("eE") != npos) return read_with_exponent(std::string(text));

  const char mark = decimal_mark_of(text, is_time);
  const std::size_t point = mark == 0 ? text.size() : text.find(mark);
  // `46.890.398` is a time whose decimal point a spreadsheet took for a group separator, or two torn ones.
  if (is_time && mark == 0 && std::count(text.begin(), text.end(), '.') > 1 && decimal_mark_ != ',') {
    return std::nullopt;
  }
  const auto digits = ungroup(text.substr(0, point));
  const auto whole = digits ? parse_number<std::uint64_t>(*digits) : std::nullopt;
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (!whole || !std::all_of(fraction.begin(), fraction.end(), is_digit)) return std::nullopt;

  fraction.resize(4, '0');
  const unsigned thousandths = (parse_number<unsigned>(fraction).value_or(0) + 5) / 10;
  return Decimal{*whole + thousandths / 1000, static_cast<std::uint16_t>(thousandths % 1000)};
}

}  // namespace cuprofile::cli
