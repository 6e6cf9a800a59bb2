#pragma once

#include <optional>
#include <string>
#include <string_view>

// What kind of thing a log's path names.
namespace cuprofile {

/// The descriptor that a name such as `/dev/stderr` or `/dev/fd/3` stands for.
std::optional<int> inherited_descriptor(std::string_view path);

/// Whether the path names an inherited descriptor, a FIFO or a device. Those are written as given: no suffix,
/// no truncation, no notes.
bool names_stream(const std::string& path);

/// `O_NOFOLLOW` if others can plant a link under this name, else 0.
int link_flag_for(const std::string& path);

}  // namespace cuprofile
