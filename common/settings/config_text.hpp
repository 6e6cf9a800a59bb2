#pragma once

#include <string>
#include <string_view>

// From a config as someone saved it to plain text. Both throw `std::runtime_error` with the cause.
namespace cuprofile {

/// The bytes of a file or pipe. It never waits long, and refuses a directory or more than 1 MiB.
std::string read_config_bytes(const std::string& path);

/// UTF-8 with `\n` line ends and plain blanks. `bytes` are UTF-8 or Latin-1, or after a byte order mark
/// UTF-16 or UTF-32.
std::string normalize_config_text(std::string_view bytes);

}  // namespace cuprofile
