#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cuprofile::cli::doctor {

struct DeniedFile {
  std::string path;
  std::string group;  ///< Whose members may use it; empty if no group would help.
};

/// What the system's files say about its GPUs.
struct Host {
  bool jetson = false;
  bool has_device_files = false;
  std::vector<DeniedFile> denied;
  std::string kernel_module;         ///< Its version; empty if it is not loaded.
  bool counters_restricted = false;  ///< To administrators, which this process is not.
  bool dcgm_running = false;
};

/// `root` is where /dev, /etc and /proc lie.
Host examine_host(const std::filesystem::path& root = "/");

}  // namespace cuprofile::cli::doctor
