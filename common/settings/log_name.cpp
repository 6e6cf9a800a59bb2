#include "common/settings/log_name.hpp"

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

/// A value from outside may not name another directory, nor garble a terminal.
std::string tamed(std::string value) {
  std::replace_if(
      value.begin(), value.end(), [](char c) { return c == '/' || static_cast<unsigned char>(c) < 0x20; },
      '_');
  return value;
}

}  // namespace

LogName::LogName(std::string_view pattern, NameValues values, bool rank_suffix,
                 const Environment& environment)
    : values_(std::move(values)), rank_suffix_(rank_suffix) {
  using Kind = Token::Kind;
  while (!pattern.empty()) {
    std::size_t taken = 2;
    const std::size_t brace = pattern.starts_with("%q{") ? pattern.find('}') : std::string_view::npos;
    if (brace != std::string_view::npos) {
      const std::string value = tamed(environment(std::string(pattern.substr(3, brace - 3))));
      for (const char c : value) tokens_.push_back({Kind::from_variable, c});
      if (value.empty()) tokens_.push_back({Kind::empty_variable, '\0'});
      taken = brace + 1;
    } else if (pattern.starts_with("%%")) {
      tokens_.push_back({Kind::typed, '%'});
    } else if (pattern.size() > 1 && pattern[0] == '%' && contains("dprhj", pattern.substr(1, 1))) {
      tokens_.push_back({Kind::placeholder, pattern[1]});
    } else {
      if (pattern[0] == '%') unknown_.emplace_back(pattern.substr(0, 2));
      tokens_.push_back({Kind::typed, pattern[0]});
      taken = 1;
    }
    pattern.remove_prefix(taken);
  }
}

LogPath LogName::path(unsigned context, bool is_first) const {
  LogPath path = expand(context);
  if (values_.rank && rank_suffix_ && !has('r') && !holds_rank(*values_.rank)) {
    path.stem += concat(".rank", *values_.rank);
  }
  if (!is_first && !names_contexts()) path.stem += concat(".ctx", context);
  return path;
}

bool LogName::has(char placeholder) const {
  return std::any_of(tokens_.begin(), tokens_.end(), [placeholder](Token token) {
    return token.kind == Token::Kind::placeholder && token.c == placeholder;
  });
}

bool LogName::holds_rank(unsigned rank) const {
  std::string base;
  for (std::size_t i = base_name_start(); i < tokens_.size(); ++i) {
    if (tokens_[i].kind == Token::Kind::empty_variable) continue;
    base += tokens_[i].kind == Token::Kind::placeholder ? '%' : to_lower(tokens_[i].c);
  }
  constexpr std::string_view digits = "0123456789";
  for (std::size_t start = base.find_first_of(digits); start != std::string::npos;) {
    const std::size_t end = std::min(base.find_first_not_of(digits, start), base.size());
    const std::string_view before = std::string_view(base).substr(0, start);
    const bool is_field = start >= 2 && base[start - 1] == '.' && is_letter(base[start - 2]) &&
                          (end == base.size() || base[end] == '.');
    if ((is_field || before.ends_with("rank")) &&
        parse_number<unsigned>(base.substr(start, end - start)) == rank) {
      return true;
    }
    start = base.find_first_of(digits, end);
  }
  return false;
}

std::size_t LogName::base_name_start() const {
  std::size_t start = tokens_.size();
  while (start > 0 && tokens_[start - 1].c != '/') --start;
  return start;
}

// Judged before placeholders are filled in: the dots of a host's name start no extension. Nor does the dot
// of a hidden file. `.csv.gz` is one extension.
std::size_t LogName::extension_start() const {
  const auto last_dot_before = [this](std::size_t end) {
    for (std::size_t i = end; i > base_name_start() + 1; --i) {
      if (tokens_[i - 1].c == '.') return i - 1;
    }
    return end;
  };
  const std::size_t last = last_dot_before(tokens_.size());
  std::string extension;
  for (std::size_t i = last; i < tokens_.size(); ++i) extension += tokens_[i].c;
  return extension == ".gz" ? last_dot_before(last) : last;
}

std::string LogName::value_of(char placeholder, unsigned context) const {
  switch (placeholder) {
    case 'd':
      return concat(context);
    case 'p':
      return concat(values_.pid);
    case 'r':
      return concat(values_.rank.value_or(0));
    case 'h':
      return tamed(values_.host);
    default:
      return values_.job.empty() ? "0" : tamed(values_.job);
  }
}

LogPath LogName::expand(unsigned context) const {
  const std::size_t extension = extension_start();
  std::string text;
  std::size_t stem_size = std::string::npos;
  std::size_t part_start = 0;
  bool part_has_value = false;
  // Values that leave a part of the path empty, `.` or `..` would lead out of the directory that was meant.
  const auto end_part = [&] {
    const std::string_view part = std::string_view(text).substr(part_start);
    if (part_has_value && (part.empty() || part == "." || part == "..")) {
      text.replace(part_start, part.size(), std::max<std::size_t>(part.size(), 1), '_');
    }
    part_start = text.size() + 1;
    part_has_value = false;
  };
  for (std::size_t i = 0; i < tokens_.size(); ++i) {
    const Token token = tokens_[i];
    if (i == extension) stem_size = text.size();
    if (token.c == '/') end_part();
    if (token.kind != Token::Kind::typed) part_has_value = true;
    if (token.kind == Token::Kind::placeholder) {
      text += value_of(token.c, context);
    } else if (token.kind != Token::Kind::empty_variable) {
      text += token.c;
    }
  }
  end_part();
  stem_size = std::min(stem_size, text.size());
  return {text.substr(0, stem_size), text.substr(stem_size)};
}

}  // namespace cuprofile
