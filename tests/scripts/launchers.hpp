#pragma once

#include "tests/fake/fake.hpp"
#include "tests/support/built.hpp"

namespace cuprofile::test {

using Names = std::set<std::string>;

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

/// The logs in a directory that hold the row of `application`.
inline Names logs_in(const TempDir& dir) {
  Names names = built::names_in(dir.path(), ".csv");
  std::erase_if(names, [&](const std::string& name) { return !contains(read_file(dir / name), "relax"); });
  return names;
}

/// A rank that does some work on the fake GPU, wherever it is started.
inline built::Words application() {
  return {"/usr/bin/env", "LD_LIBRARY_PATH=" + on_fake_gpu().at("LD_LIBRARY_PATH"), fake_app, "launch relax"};
}

/// Prints what a rank knows of the profiler.
inline built::Words print_variables() {
  return {"/bin/sh", "-c", R"(echo "$CUDA_INJECTION64_PATH|$CUDA_PROFILE|$CUPROFILE_OPTIONS")"};
}

inline Variables profiling() {
  return {{"CUDA_PROFILE", "1"},
          {"CUDA_PROFILE_LOG", "app.profile.csv"},
          {"CUPROFILE_OPTIONS", "ranks 0,1; branch"},
          {"OMPI_MCA_plm_rsh_agent", "sh"},  // Open MPI 4 wants an ssh even on one node.
          {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}};
}

/// The logs that a launch of `application` leaves, with the shim in the launcher's environment.
inline Names logs_of(const built::Words& launch, Variables variables = profiling()) {
  using built::operator+;
  const TempDir dir;
  variables.emplace("CUDA_INJECTION64_PATH", built::shim());
  built::output_of(launch + application(), variables, dir.path());
  return logs_in(dir);
}

/// What two ranks print with `print_variables` if they got the shim and `profiling`.
inline std::string two_profiled_ranks() {
  const std::string line = built::shim() + "|1|ranks 0,1; branch\n";
  return line + line;
}

inline Names two_logs() { return {"app.profile.rank0.csv", "app.profile.rank1.csv"}; }

}  // namespace cuprofile::test
