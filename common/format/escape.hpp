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

/// Text that is safe on one line of a terminal: control bytes become `?`, and it is cut after `limit` bytes.
std::string printable(std::string_view text, std::size_t limit);

}  // namespace cuprofile
