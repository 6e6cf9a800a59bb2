#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What /proc says about the processes of this host.
namespace cuprofile {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  std::uint64_t started = 0;  ///< Clock ticks since boot: with `pid`, it names one process for good.
  std::string name;
  bool forked_without_exec = false;
  bool zombie = false;
};

std::optional<ProcessInfo> inspect_process(pid_t pid);
std::vector<std::string> command_line(pid_t pid);

/// Whether the process was started with this `NAME=value`.
bool started_with(pid_t pid, const std::string& assignment);

std::string host_name();

/// Empty if it has been removed.
std::string working_directory();

}  // namespace cuprofile
