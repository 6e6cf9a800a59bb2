#pragma once

#include <regex.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The kinds of value that variables and config entries take.
namespace cuprofile {

/// 1, true, yes, on and their opposites, in any case.
std::optional<bool> parse_switch(std::string_view text);

/// Bytes, with an optional K, M, G or T (powers of 1024): `500`, `10G`, `1.5 GiB`.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// Ranks or devices, such as `0,4-7`.
class NumberSet {
 public:
  static std::optional<NumberSet> parse(std::string_view text);

  bool contains(unsigned number) const;
  unsigned lowest() const;
  std::string text() const;

 private:
  std::vector<std::pair<unsigned, unsigned>> ranges_;
};

/// An absent set stands for all numbers.
inline bool admits(const std::optional<NumberSet>& set, unsigned number) {
  return !set || set->contains(number);
}

/// A POSIX extended regular expression. (`std::regex` overflows the stack on long kernel names.)
class Pattern {
 public:
  /// Throws `std::invalid_argument` with the reason.
  explicit Pattern(const std::string& expression);

  bool found_in(const std::string& text) const;

 private:
  std::shared_ptr<regex_t> compiled_;
};

}  // namespace cuprofile
