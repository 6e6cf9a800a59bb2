#include "cli/output/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "cli/output/safe_text.hpp"
#include "cli/output/units.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// With the digits that the CSV has. A whole number becomes an integer, which nlohmann writes without `.0`.
Json rounded(double number) { return std::isfinite(number) ? Json::parse(format_count(number)) : Json(); }

/// A counter's name comes from the log, and is used as a key.
void make_keys_printable(Json::object_t& object) {
  const auto is_printable = [](const auto& member) { return printable(member.first) == member.first; };
  if (std::all_of(object.begin(), object.end(), is_printable)) return;
  Json::object_t renamed;
  for (auto& [key, member] : object) renamed[printable(key)] = std::move(member);
  object = std::move(renamed);
}

void make_presentable(Json& value) {
  if (value.is_string()) {
    value = printable(value.get_ref<const std::string&>());
  } else if (value.is_number_float()) {
    value = rounded(value.get<double>());
  } else if (value.is_structured()) {
    for (Json& element : value) make_presentable(element);
    if (value.is_object()) make_keys_printable(value.get_ref<Json::object_t&>());
  }
}

}  // namespace

std::string json_text(Json value) {
  make_presentable(value);
  std::string text;
  for (const char c : value.dump()) {
    // It can only be inside a string, where `</script>` would end the page's data.
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

std::string json_string(std::string_view text) { return json_text(text); }

void JsonStream::field(std::string_view key, const Json& value) {
  if (value.is_array()) {
    begin_array(key);
    for (const Json& item : value) element(json_text(item));
  } else {
    begin_field(key);
    sink_(json_text(value));
  }
}

void JsonStream::begin_array(std::string_view key) {
  begin_field(key);
  sink_("[");
  elements_ = 0;
}

void JsonStream::element(std::string_view text) {
  sink_(elements_.value()++ == 0 ? "\n  " : ",\n  ");
  sink_(text);
}

void JsonStream::finish() {
  end_array();
  sink_("\n}\n");
}

void JsonStream::begin_field(std::string_view key) {
  end_array();
  sink_(concat(std::exchange(has_fields_, true) ? ",\n " : "{\n ", json_string(key), ":"));
}

void JsonStream::end_array() {
  if (elements_) sink_(*elements_ > 0 ? "\n ]" : "]");
  elements_.reset();
}

}  // namespace cuprofile::cli
