#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace cuprofile::cli {

using Sink = std::function<void(std::string_view)>;

/// Streams JSON, since a trace can be larger than memory. The text is also safe inside an HTML `script`.
class JsonWriter {
 public:
  /// Down to `line_depth`, each element begins a line.
  explicit JsonWriter(Sink sink, int line_depth = 2) : sink_(std::move(sink)), line_depth_(line_depth) {}

  template <class Fill>
  void object(const Fill& fill) {
    open('{');
    fill();
    close('}');
  }

  template <class Fill>
  void array(const Fill& fill) {
    open('[');
    fill();
    close(']');
  }

  /// An array with an object for each item.
  template <class Range, class Fill>
  void objects(const Range& items, const Fill& fill) {
    array([&] {
      for (const auto& item : items) object([&] { fill(item); });
    });
  }

  template <class Range>
  void values(const Range& items) {
    array([&] {
      for (const auto& item : items) value(item);
    });
  }

  JsonWriter& key(std::string_view name);

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  /// As `printable` gives it.
  void value(std::string_view text);

  /// With three decimals at most; null if it is not finite.
  void value(double number);

  template <std::integral Number>
  void value(Number number) {
    raw(std::same_as<Number, bool> ? (number ? "true" : "false") : std::to_string(number));
  }

  template <class Value>
  void value(const std::optional<Value>& content) {
    content ? value(*content) : raw("null");
  }

  /// A value that is JSON already.
  void raw(std::string_view json);

  /// Hands over what is left.
  void finish();

 private:
  void open(char bracket);
  void close(char bracket);
  void separate();

  Sink sink_;
  int line_depth_;
  std::string text_;
  int depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

std::string json_string(std::string_view text);

/// For a text that is null in JSON where it is empty.
inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace cuprofile::cli
