#include "cli/doctor/host.hpp"

#include <grp.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "cli/glob.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::doctor {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line that starts with `key`.
std::string value_in(const fs::path& file, std::string_view key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return std::string(trim(std::string_view(line).substr(key.size())));
  }
  return "";
}

std::string group_with_access(const std::string& path) {
  struct stat status {};
  constexpr mode_t needed = S_IRGRP | S_IWGRP;
  if (stat(path.c_str(), &status) != 0 || (status.st_mode & needed) != needed || status.st_gid == 0)
    return "";
  const group* entry = getgrgid(status.st_gid);
  return entry != nullptr ? entry->gr_name : std::to_string(status.st_gid);
}

void examine_device_files(const fs::path& root, Host& host) {
  for (const std::string& path :
       matching(root / "dev/{nvidiactl,nvidia-uvm,nvidia[0-9]*,dxg,nvmap,nvhost-*gpu,"
                       "nvgpu/igpu0/{ctrl,dbg,prof*}}")) {
    host.has_device_files = true;
    // EPERM is a scheduler's way of hiding other jobs' GPUs, and no fault.
    if (access(path.c_str(), R_OK | W_OK) != 0 && errno == EACCES) {
      host.denied.push_back(
          {"/" + fs::path(path).lexically_relative(root).string(), group_with_access(path)});
    }
  }
}

bool is_administrator(const fs::path& root) {
  const auto capabilities =
      std::strtoull(value_in(root / "proc/self/status", "CapEff:").c_str(), nullptr, 16);
  constexpr int cap_perfmon = 38;  // Older kernel headers have no name for it.
  return (capabilities >> CAP_SYS_ADMIN & 1) != 0 || (capabilities >> cap_perfmon & 1) != 0;
}

std::string kernel_module_version(const fs::path& root) {
  const std::string line = value_in(root / "proc/driver/nvidia/version", "NVRM version:");
  for (const std::string_view word : split(line, blanks)) {
    if (is_digit(word[0]) && contains(word, ".")) return std::string(word);
  }
  return "";
}

bool dcgm_is_running(const fs::path& root) {
  const std::vector<std::string> names = matching(root / "proc/[0-9]*/comm");
  return std::any_of(names.begin(), names.end(), [](const std::string& file) {
    const std::string name = value_in(file, "");
    return name == "nv-hostengine" || name == "dcgm-exporter";
  });
}

}  // namespace

Host examine_host(const fs::path& root) {
  Host host;
  host.jetson = !matching(root / "{etc/nv_tegra_release,dev/nvhost-gpu,dev/nvgpu}").empty();
  examine_device_files(root, host);
  host.kernel_module = kernel_module_version(root);
  host.counters_restricted =
      value_in(root / "proc/driver/nvidia/params", "RmProfilingAdminOnly:") == "1" && !is_administrator(root);
  host.dcgm_running = dcgm_is_running(root);
  return host;
}

}  // namespace cuprofile::cli::doctor
