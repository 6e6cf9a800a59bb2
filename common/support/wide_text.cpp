#include "common/support/wide_text.hpp"

#include <cerrno>
#include <stdexcept>

#include "common/support/text.hpp"

namespace cuprofile {

const char* wide_encoding_of(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ? "UTF-16" : nullptr;
}

WideTextDecoder::WideTextDecoder(const char* encoding)
    : encoding_(encoding), converter_(iconv_open("UTF-8", encoding)) {
  if (converter_ != reinterpret_cast<iconv_t>(-1)) return;
  throw std::runtime_error(concat("it is ", encoding, ", which iconv cannot convert here; save it as UTF-8"));
}

std::string WideTextDecoder::decode(std::string_view part) {
  undecoded_ += part;
  std::string text(2 * undecoded_.size(), '\0');  // Two bytes of UTF-16 give three at most.
  char* in = undecoded_.data();
  char* out = text.data();
  std::size_t in_left = undecoded_.size();
  std::size_t out_left = text.size();
  // EINVAL: the last character goes on in the next part.
  if (iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno != EINVAL)
    throw std::runtime_error(concat("it begins as ", encoding_, ", but is not valid ", encoding_));
  undecoded_.erase(0, undecoded_.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace cuprofile
