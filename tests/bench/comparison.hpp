#pragma once

#include "tests/shim/written_log.hpp"
#include "tests/support/process.hpp"

// Runs a workload under several profilers, which take turns.
namespace cuprofile::test {

struct Contender {
  std::string name;
  Variables variables;
  Strings prefix;
  long count_divisor = 1;  ///< For one that is too slow for the whole load.
};

/// A command that takes `count` as its last argument, and prints "result MICROSECONDS" for one of that many.
struct Workload {
  Strings command;
  long count = 0;
  bool keeps_log = false;
  bool keeps_report = false;
};

/// Of several runs, the times and `used_percent` are medians, and the rest is the last run's.
struct Result {
  double microseconds = 0;
  double whole_seconds = 0;
  double used_percent = 0;  ///< What the notes say that counting took, in the log where that is most.
  double early_mib = 0;
  double peak_mib = 0;
  long rows = 0;
  long lost = 0;
  long counted = 0;
  std::string log;
  std::string report;  ///< As JSON.
};

Result run_once(const Contender& contender, const Workload& workload);

/// A result for each contender. Prints how far their runs lay apart.
std::vector<Result> compare(const std::vector<Contender>& contenders, const Workload& workload, int turns);

double median(std::vector<double> values);

}  // namespace cuprofile::test
