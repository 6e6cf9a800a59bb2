#pragma once

#include <doctest/doctest.h>

#include <memory>

#include "tests/gpu/paths.hpp"
#include "tests/shim/written_log.hpp"
#include "tests/support/process.hpp"

namespace cuprofile::test {

inline const std::string coalescing = "gld_coherent;gld_incoherent;gst_coherent;gst_incoherent";

bool no_gpu();

/// Whether jobs get a CUPTI before 13, as they do if CUPROFILE_CUPTI names one.
bool has_cupti_12();

/// Whether they get CUPTI 13.2 or later on an earlier driver, which has no hardware counters beside SASS
/// ones.
bool has_cupti_newer_than_driver();

/// Whether their CUPTI reads hardware counters over the launch call, and so gives no clocks, rates or DRAM.
inline bool counts_over_launch_call() { return has_cupti_12() || has_cupti_newer_than_driver(); }

/// `warp_serialize`, which takes both engines, or its SASS half where they cannot run together.
inline std::string serialize_counter() {
  return has_cupti_newer_than_driver() ? "shared_serialize" : "warp_serialize";
}

/// A scenario of programs/, as a command.
Strings scenario(const std::string& name, long number = 0);

/// Runs under the real shim and driver, in a directory of their own, with CSV in `app.csv`.
class GpuJob {
 public:
  /// `options` are config lines, separated by `;`.
  explicit GpuJob(const std::string& options = "");

  GpuJob& set(const std::string& name, const std::string& value);
  std::unique_ptr<Process> start(const Strings& command) const;

  /// The command must succeed.
  Outcome run(const Strings& command, std::chrono::seconds limit = std::chrono::seconds(40)) const;

  /// The same without the shim.
  Outcome run_bare(const Strings& command) const;

  std::filesystem::path path(const std::string& name) const { return directory_ / name; }
  Log log(const std::string& name = "app.csv") const { return Log(path(name)); }
  std::vector<Log> logs() const;

 private:
  TempDir directory_;
  Variables variables_;
};

/// The only value of a column in the rows of one method.
std::string cell(const Table& table, const std::string& method, const std::string& column);

double number(const std::string& cell);

/// From a scenario's line "NAME HOST_KIB DEVICE_KIB".
struct Memory {
  long host_kib = 0;
  long device_kib = 0;
};
Memory memory_at(const std::string& output, const std::string& name);

}  // namespace cuprofile::test
