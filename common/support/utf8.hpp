#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cuprofile {

constexpr bool is_code_point(std::uint32_t point) {
  return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

/// Takes one code point off `text`. A byte that is not valid UTF-8 stands for itself, as in Latin-1.
inline std::uint32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc2 ? 2 : 1;
  std::uint32_t point = lead & (0xffU >> (length + 1));
  bool valid = length > 1 && length <= text.size() && lead <= 0xf4;
  for (std::size_t i = 1; valid && i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    valid = (next & 0xc0) == 0x80;
    point = point << 6 | (next & 0x3fU);
  }
  const std::uint32_t smallest = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
  valid = valid && point >= smallest && is_code_point(point);
  text.remove_prefix(valid ? length : 1);
  return valid ? point : lead;
}

/// Anything that is no code point becomes the replacement character.
inline void append_code_point(std::string& text, std::uint32_t point) {
  if (!is_code_point(point)) point = 0xfffd;
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const std::uint32_t lead_bits = tail == 0 ? 0 : 0xff80U >> tail;
  text += static_cast<char>(lead_bits | point >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
}

}  // namespace cuprofile
