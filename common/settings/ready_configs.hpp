#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cuprofile {

/// A file of configs/. They are compiled in, so that a compute node needs only the shim.
struct ReadyConfig {
  std::string_view file;
  std::string_view text;
};

/// What a name such as `overview` means, unless a config file here has that name. A directory or a program of
/// that name does not count.
std::optional<ReadyConfig> ready_config(const std::string& name);

}  // namespace cuprofile
