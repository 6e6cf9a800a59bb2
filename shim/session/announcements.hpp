#pragma once

#include "common/settings/counter_plan.hpp"
#include "common/settings/settings.hpp"
#include "shim/support/messages.hpp"

// What the shim says about its settings. What all ranks would say alike, only one says on stderr.
namespace cuprofile {

/// What is wrong with the variables and the config.
void announce_settings(const Settings& settings, Messages& messages);

/// The counters that this process's GPU refused: one line for each cause.
void announce_refusals(const CounterPlan& plan, Messages& messages);

/// At the first launch that is counted.
void announce_slowing(const Settings& settings, Messages& messages);

}  // namespace cuprofile
