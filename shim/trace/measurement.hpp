#pragma once

#include <vector>

#include "common/format/row.hpp"
#include "shim/cupti/instruction.hpp"

namespace cuprofile {

/// What one instruction adds to one counter.
struct Share {
  Instruction instruction;
  std::size_t counter = 0;
  std::uint64_t value = 0;
};

/// The counters of one counted launch.
struct Measurement {
  std::vector<CounterValue> values;    ///< One for each counter of the plan.
  std::vector<Share> shares;           ///< Only if asked for. They add up to the values of SASS counters.
  std::size_t missed_bulk_copies = 0;  ///< So many values are absent, as they would leave those out.
};

}  // namespace cuprofile
