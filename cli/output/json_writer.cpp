#include "cli/output/json_writer.hpp"

#include <cmath>
#include <utility>

#include "cli/output/safe_text.hpp"
#include "cli/output/units.hpp"

namespace cuprofile::cli {

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') json += '\\';
    if (c == '<') {
      json += "\\u003c";
    } else {
      json += c;
    }
  }
  return json += '"';
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  text_ += ':';
  after_key_ = true;
  return *this;
}

void JsonWriter::value(std::string_view text) { raw(json_string(text)); }

void JsonWriter::value(double number) { raw(std::isfinite(number) ? format_count(number) : "null"); }

void JsonWriter::raw(std::string_view json) {
  separate();
  text_ += json;
}

void JsonWriter::finish() { sink_(std::exchange(text_, {}) + '\n'); }

void JsonWriter::open(char bracket) {
  raw({&bracket, 1});
  ++depth_;
  first_ = true;
}

void JsonWriter::close(char bracket) {
  if (depth_-- <= line_depth_ && !first_) text_.append("\n").append(depth_, ' ');
  text_ += bracket;
  first_ = false;
}

void JsonWriter::separate() {
  constexpr std::size_t chunk = 1 << 16;
  if (text_.size() > chunk) {
    sink_(text_);
    text_.clear();
  }
  if (std::exchange(after_key_, false)) return;
  if (!std::exchange(first_, false)) text_ += ',';
  if (depth_ > 0 && depth_ <= line_depth_) text_.append("\n").append(depth_, ' ');
}

}  // namespace cuprofile::cli
