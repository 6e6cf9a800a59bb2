#include "common/settings/values.hpp"

#include <array>
#include <stdexcept>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

bool is_repeat(char c) { return c == '*' || c == '+' || c == '?' || c == '}'; }

/// The largest number in the `{m,n}` that `text` starts with.
std::size_t bound_of(std::string_view text) {
  std::size_t bound = 1;
  for (const std::string_view number : split(text.substr(0, text.find('}')), "{,\\")) {
    bound = std::max<std::size_t>(bound, parse_number<std::uint16_t>(number).value_or(1));
  }
  return bound;
}

/// glibc's `regcomp` copies what `+` or `{n}` repeats and what follows an anchor, recurses on groups, and
/// matches back-references in exponential time: a few characters can take all the job's time, memory or
/// stack. The estimate errs on the safe side.
void refuse_if_explosive(std::string_view expression) {
  constexpr std::size_t longest = 1024, most_operators = 128, most_copies = 256;
  if (expression.size() > longest)
    throw std::invalid_argument("it is too long; spread it over several lines");
  std::size_t operators = 0;
  std::size_t copies = 1;
  int depth = 0;
  for (std::size_t i = 0; i < expression.size(); ++i) {
    const char c = expression[i];
    const char before = i > 0 ? expression[i - 1] : '\0';
    if (c == '\\' && i + 1 < expression.size()) {
      ++i;
      if (is_digit(expression[i])) throw std::invalid_argument("back-references are not supported");
      if (contains("bB<>`'", expression.substr(i, 1))) copies *= depth > 0 ? 8 : 2;
    }
    if (c == '(') ++depth;
    if (c == ')' && depth > 0) --depth;
    if (c == '(' || c == '|' || is_repeat(c)) ++operators;
    if (depth > 0 && (c == '$' || (c == '^' && before != '['))) copies *= 4;
    if (before == ')' && (c == '{' || is_repeat(c))) copies *= 4;
    if (is_repeat(before) && (c == '{' || is_repeat(c))) copies *= c == '?' ? 4 : 32;
    if (c == '{') copies *= bound_of(expression.substr(i));
    if (operators > most_operators || copies > most_copies) {
      throw std::invalid_argument("it is too complex; spread it over several lines");
    }
  }
}

/// Habits from Perl and the shell that `regcomp` accepts, and that would then match nothing.
void refuse_foreign_syntax(std::string_view expression) {
  const char first = expression.front();
  if (expression.size() > 1 && (first == '"' || first == '\'') && expression.back() == first) {
    throw std::invalid_argument("the quotes would be part of it; leave them out");
  }
  for (std::size_t i = 0; i + 1 < expression.size(); ++i) {
    if (expression[i] != '\\') continue;
    if (to_lower(expression[++i]) == 'd') {
      throw std::invalid_argument("it has no \\d or \\D; write [0-9] or [^0-9]");
    }
  }
}

}  // namespace

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word == "1" || word == "true" || word == "yes" || word == "on") return true;
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const std::size_t number_end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::optional<double> bytes = parse_number<double>(text.substr(0, number_end));
  if (!bytes) return std::nullopt;
  const std::string unit = to_lower(trim(text.substr(number_end)));
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string_view rest = std::string_view(unit).substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib"))
      return std::nullopt;
    *bytes *= static_cast<double>(std::uint64_t{1024} << (10 * power));
  }
  if (*bytes < 1 || *bytes >= 0x1p63) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

std::optional<NumberSet> NumberSet::parse(std::string_view text) {
  NumberSet set;
  for (const std::string_view range : split(text, ", \t")) {
    const std::size_t dash = range.find('-');
    const auto first = parse_number<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number<unsigned>(range.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    set.ranges_.emplace_back(*first, *last);
  }
  if (set.ranges_.empty()) return std::nullopt;
  std::sort(set.ranges_.begin(), set.ranges_.end());
  return set;
}

bool NumberSet::contains(unsigned number) const {
  return std::any_of(ranges_.begin(), ranges_.end(),
                     [number](const auto& range) { return range.first <= number && number <= range.second; });
}

unsigned NumberSet::lowest() const { return ranges_.front().first; }

std::string NumberSet::text() const {
  std::vector<std::string> pieces;
  pieces.reserve(ranges_.size());
  for (const auto& [first, last] : ranges_)
    pieces.push_back(first == last ? concat(first) : concat(first, "-", last));
  return join(pieces, ",");
}

Pattern::Pattern(const std::string& expression) {
  if (expression.empty()) throw std::invalid_argument("it is empty");
  refuse_foreign_syntax(expression);
  refuse_if_explosive(expression);
  auto compiled = std::make_unique<regex_t>();
  if (const int error = regcomp(compiled.get(), expression.c_str(), REG_EXTENDED | REG_NOSUB); error != 0) {
    std::array<char, 128> reason{};
    regerror(error, compiled.get(), reason.data(), reason.size());
    throw std::invalid_argument(reason.data());
  }
  compiled_.reset(compiled.release(), [](regex_t* done) {
    regfree(done);
    delete done;
  });
}

bool Pattern::found_in(const std::string& text) const {
  return regexec(compiled_.get(), text.c_str(), 0, nullptr, 0) == 0;
}

}  // namespace cuprofile
