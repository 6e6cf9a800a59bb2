#pragma once

#include <string>
#include <string_view>

namespace cuprofile {

/// Text for a cell of a file without quoting: `%`, commas, double quotes and control bytes become `%XX`.
std::string escape_cell(std::string_view text);

/// A kernel's name for the log. Beyond `escape_cell`, it can neither end a key=value field nor pass for
/// a header line. Mangled names come out unchanged.
std::string escape_method(std::string_view name);

/// Undoes both.
std::string unescape_cell(std::string_view cell);

/// A double-quoted YAML scalar in ASCII, whatever the bytes.
std::string yaml_quote(std::string_view text);

/// Valid UTF-8 that stays on its line and cannot steer a terminal: control codes, direction marks and bytes
/// that are not UTF-8 become `%XX`. After `limit` bytes it is cut, and ends in `...`.
std::string printable(std::string_view text, std::size_t limit = std::string::npos);

}  // namespace cuprofile
