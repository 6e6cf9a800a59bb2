#include "common/format/escape.hpp"

#include <charconv>
#include <cstdint>

#include "common/support/text.hpp"
#include "common/support/utf8.hpp"

namespace cuprofile {
namespace {

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7f; }

/// The controls of ASCII and Latin-1, Unicode's line ends, and the marks that change the direction of text.
bool garbles_a_line(std::uint32_t point) {
  return point < 0x20 || (point >= 0x7f && point < 0xa0) || (point >= 0x2028 && point <= 0x202e) ||
         (point >= 0x2066 && point <= 0x2069);
}

void append_hex(std::string& out, std::string_view prefix, std::uint32_t value, int digits) {
  out += prefix;
  for (int shift = 4 * (digits - 1); shift >= 0; shift -= 4) out += "0123456789ABCDEF"[(value >> shift) & 15];
}

void append_escaped(std::string& out, std::string_view text, std::string_view special) {
  for (const char c : text) {
    if (is_control(c) || special.find(c) != std::string_view::npos) {
      append_hex(out, "%", static_cast<unsigned char>(c), 2);
    } else {
      out += c;
    }
  }
}

}  // namespace

std::string escape_cell(std::string_view text) {
  std::string cell;
  append_escaped(cell, text, "%,\"");
  return cell;
}

std::string escape_method(std::string_view name) {
  if (name.empty()) return "(unnamed)";
  std::string cell;
  // It would pass for a header line, or in a spreadsheet for a formula.
  if (std::string_view("#=+-@").find(name[0]) != std::string_view::npos || name.starts_with("NV_") ||
      name == "method") {
    append_hex(cell, "%", static_cast<unsigned char>(name[0]), 2);
    name.remove_prefix(1);
  }
  append_escaped(cell, name, "%,;\" []");
  return cell;
}

std::string unescape_cell(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = cell.data() + i + 1;
    if (cell[i] == '%' && i + 2 < cell.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      text += static_cast<char>(byte);
      i += 2;
    } else {
      text += cell[i];
    }
  }
  return text;
}

std::string yaml_quote(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const std::uint32_t point = take_code_point(text);
    if (point > 0xffff) {
      append_hex(out, "\\U", point, 8);
    } else if (point < 0x20 || point >= 0x7f) {
      append_hex(out, "\\u", point, 4);
    } else {
      if (point == '"' || point == '\\') out += '\\';
      out += static_cast<char>(point);
    }
  }
  return out + '"';
}

std::string printable(std::string_view text, std::size_t limit) {
  std::string out;
  while (!text.empty() && out.size() < limit) {
    const std::string_view before = text;
    const std::uint32_t point = take_code_point(text);
    const std::string_view bytes = before.substr(0, before.size() - text.size());
    const bool is_utf8 = point < 0x80 || bytes.size() > 1;
    if (is_utf8 && !garbles_a_line(point)) {
      out += bytes;
    } else {
      for (const char byte : bytes) append_hex(out, "%", static_cast<unsigned char>(byte), 2);
    }
  }
  if (!text.empty()) out += "...";
  return out;
}

}  // namespace cuprofile
