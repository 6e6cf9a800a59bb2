#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings/environment.hpp"

namespace cuprofile {

/// The values of the placeholders that are the same for all contexts of a process.
struct NameValues {
  std::optional<unsigned> rank;
  std::string host;
  std::string job;
  long pid = 0;
};

/// A log's path, split where suffixes go: before the last extension.
struct LogPath {
  std::string stem;
  std::string extension;

  std::string text() const { return stem + extension; }
};

/// `CUDA_PROFILE_LOG`, with its placeholders and the rules for ranks and contexts.
class LogName {
 public:
  LogName(std::string_view pattern, NameValues values, bool rank_suffix, const Environment& environment);

  /// Whether the name has `%d`, so that every context has a name of its own.
  bool names_contexts() const { return has('d'); }

  /// With placeholders filled in and nothing added: the name of a pipe or a descriptor.
  std::string as_given(unsigned context) const { return expand(context).text(); }

  /// `is_first` for the first context that does work.
  LogPath path(unsigned context, bool is_first) const;

  /// What looks like a placeholder and is none; it stays in the name as typed.
  const std::vector<std::string>& unknown_placeholders() const { return unknown_; }

 private:
  /// One character of the pattern, one character of a variable's value, or a placeholder's letter.
  struct Token {
    enum class Kind : char { typed, from_variable, empty_variable, placeholder } kind;
    char c;
  };

  bool has(char placeholder) const;
  bool holds_rank(unsigned rank) const;
  std::size_t base_name_start() const;
  std::size_t extension_start() const;
  std::string value_of(char placeholder, unsigned context) const;
  LogPath expand(unsigned context) const;

  std::vector<Token> tokens_;
  NameValues values_;
  bool rank_suffix_;
  std::vector<std::string> unknown_;
};

}  // namespace cuprofile
