#pragma once

#include "tests/support/built.hpp"

namespace cuprofile::test {

using Names = std::multiset<std::string>;

/// The name under which this launcher is installed, told by what its --version says; empty if it is not.
inline std::string find_launcher(const built::Words& names, const built::Words& marks) {
  for (const std::string& name : names) {
    const std::string version = run({name, "--version"}).out;
    for (const std::string& mark : marks) {
      if (contains(version, mark)) return name;
    }
  }
  return "";
}

/// A stand-in for ssh that runs the command on this machine and, like ssh, hands on no variable.
inline std::string stand_in_for_ssh(const TempDir& dir) {
  built::write_script(dir / "agent", R"(while [ "${1#-}" != "$1" ]; do shift; done; shift
      exec env -i PATH="$PATH" HOME="$HOME" sh -c "$*")");
  return dir / "agent";
}

/// The file names in what the ranks of a job printed with `cuprofile check --json`.
inline Names logs_in(const std::string& output) {
  Names names;
  constexpr std::string_view key = "\"log\":";
  for (std::size_t at = output.find(key); at != std::string::npos; at = output.find(key, at + 1)) {
    const std::size_t start = output.find('"', at + key.size()) + 1;
    names.insert(std::filesystem::path(output.substr(start, output.find('"', start) - start)).filename());
  }
  return names;
}

inline built::Words check_command() { return {built::command(), "check", "--json"}; }

/// Prints what a rank knows of the profiler.
inline built::Words print_variables() {
  return {"/bin/sh", "-c", R"(echo "$CUDA_INJECTION64_PATH|$CUDA_PROFILE|$CUPROFILE_OPTIONS")"};
}

inline Variables profiling() {
  return {{"CUDA_PROFILE", "1"},
          {"CUDA_PROFILE_LOG", "app.profile.csv"},
          {"CUPROFILE_OPTIONS", "ranks 0,1; branch"},
          {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
}

/// What two ranks print with `print_variables` if they got the shim and `profiling`.
inline std::string two_profiled_ranks() {
  const std::string line = built::shim() + "|1|ranks 0,1; branch\n";
  return line + line;
}

inline Names two_logs() { return {"app.profile.rank0.csv", "app.profile.rank1.csv"}; }

}  // namespace cuprofile::test
