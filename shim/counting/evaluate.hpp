#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/format/row.hpp"
#include "common/settings/counter_plan.hpp"

namespace cuprofile {

/// A function in one compiled module.
struct CodeFunction {
  std::uint32_t module_crc = 0;
  std::string name;
};

struct Instruction {
  const CodeFunction* function = nullptr;  ///< Lives as long as the process. Null stands for no instruction.
  std::uint32_t offset = 0;

  bool operator==(const Instruction&) const = default;
};

/// One SASS metric at one instruction.
struct SassSample {
  Instruction instruction;
  std::size_t metric = 0;  ///< A position in `CounterPlan::sass_metrics`.
  std::uint64_t value = 0;
};

/// What one instruction adds to one counter.
struct Share {
  Instruction instruction;
  std::size_t counter = 0;
  std::uint64_t value = 0;
};

/// The counters of one counted launch.
struct Measurement {
  std::vector<CounterValue> values;  ///< One for each counter of the plan.
  std::vector<Share> shares;         ///< Only if asked for. They add up to the values of SASS counters.
};

/// Applies the plan's formulas. `samples` may come in any order, and get sorted.
Measurement evaluate(const CounterPlan& plan, std::vector<SassSample>& samples,
                     const std::vector<double>& hardware, bool with_shares);

/// Sets the counters that follow from the launch's shape, and so need no counting.
void fill_launch_counters(const CounterPlan& plan, const KernelShape& shape,
                          std::vector<CounterValue>& values);

}  // namespace cuprofile
