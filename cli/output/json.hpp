#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "cli/output/sink.hpp"

namespace cuprofile::cli {

using Json = nlohmann::ordered_json;

/// On one line, and safe inside an HTML `script`. Strings and keys go through `printable`, numbers are
/// rounded to three decimals, and those that are not finite become null.
std::string json_text(Json value);
std::string json_string(std::string_view text);

/// For a text that is null in JSON where it is empty.
inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// `Result` defers the need for nlohmann's full header to the callers.
template <class Value, class Result = Json>
Result or_null(const std::optional<Value>& value) {
  return value ? Result(*value) : Result();
}

/// Writes one JSON object whose arrays may be larger than memory, with a line for each of their elements.
class JsonStream {
 public:
  explicit JsonStream(Sink sink) : sink_(std::move(sink)) {}

  void field(std::string_view key, const Json& value);

  /// The array lasts until the next field, array or `finish`.
  void begin_array(std::string_view key);

  /// `text` is JSON already, such as `json_text` gives.
  void element(std::string_view text);

  /// Needs at least one field or array before it.
  void finish();

 private:
  void begin_field(std::string_view key);
  void end_array();

  Sink sink_;
  bool has_fields_ = false;
  std::optional<std::size_t> elements_;  ///< Set while an array is open.
};

}  // namespace cuprofile::cli
