#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/format/row.hpp"
#include "common/settings/counter_plan.hpp"
#include "shim/trace/measurement.hpp"

namespace cuprofile {

/// One SASS metric at one instruction.
struct SassSample {
  Instruction instruction;
  std::size_t metric = 0;  ///< A position in `CounterPlan::sass_metrics`.
  std::uint64_t value = 0;
};

/// Applies the plan's formulas. `samples` may come in any order, and get sorted.
Measurement evaluate(const CounterPlan& plan, std::vector<SassSample>& samples,
                     const std::vector<double>& hardware, bool with_shares);

/// Sets the counters that follow from the launch's shape, and so need no counting.
void fill_launch_counters(const CounterPlan& plan, const KernelShape& shape,
                          std::vector<CounterValue>& values);

}  // namespace cuprofile
