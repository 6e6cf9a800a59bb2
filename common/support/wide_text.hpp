#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

// UTF-16 and UTF-32, as Windows editors and spreadsheets save text. Only a byte order mark announces them.
namespace cuprofile {

/// iconv's name for the encoding whose byte order mark `bytes` begin with; null without such a mark.
const char* wide_encoding_of(std::string_view bytes);

/// Converts wide text to UTF-8, a part at a time. Failures are `std::runtime_error`s with the cause.
class WideTextDecoder {
 public:
  /// Fails where glibc's gconv modules are not installed, as in some small containers.
  explicit WideTextDecoder(const char* encoding);
  ~WideTextDecoder() { iconv_close(converter_); }
  WideTextDecoder(const WideTextDecoder&) = delete;
  WideTextDecoder& operator=(const WideTextDecoder&) = delete;

  /// The first part begins with the byte order mark, which is dropped.
  std::string decode(std::string_view part);

  /// Whether the last part ended in the middle of a character.
  bool mid_character() const { return !undecoded_.empty(); }

 private:
  const char* encoding_;
  iconv_t converter_;
  std::string undecoded_;
};

}  // namespace cuprofile
