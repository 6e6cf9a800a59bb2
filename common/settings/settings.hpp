#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/format/columns.hpp"
#include "common/settings/config.hpp"
#include "common/settings/environment.hpp"
#include "common/settings/launcher.hpp"
#include "common/settings/log_name.hpp"

namespace cuprofile {

/// What `CUDA_PROFILE` and its twin say.
struct ProfileSwitch {
  bool on = false;
  bool implies_strict = false;
  std::optional<std::string> complaint;  ///< About a value that means neither on nor off.
};

ProfileSwitch read_profile_switch(const Environment& environment);

/// All that the environment and the config ask of this process.
struct Settings {
  Config config;
  Launcher launcher;
  Format format;
  bool strict;
  LogName log_name;
  std::optional<std::string> config_error;  ///< Why the config file could not be read.
  std::vector<std::string> complaints;      ///< That, and what else is wrong beyond single config entries.

  unsigned rank() const { return launcher.rank.value_or(0); }
  bool profiles_this_rank() const { return admits(config.ranks, rank()); }
  bool counts_on_this_rank() const { return admits(config.counter_ranks, rank()); }
  bool samples() const { return config.counter_sample > 1U || config.counter_budget_percent; }

  /// What all ranks would say alike is left to the first one that is profiled.
  bool speaks_for_the_job() const { return rank() == (config.ranks ? config.ranks->lowest() : 0); }

  /// The same for what is said of counting.
  bool speaks_for_counting() const {
    return config.counter_ranks ? rank() == config.counter_ranks->lowest() : speaks_for_the_job();
  }

  Layout layout(std::vector<std::string> counters) const {
    return make_layout(format, config.columns, std::move(counters), strict);
  }
};

/// Never fails: what cannot be used is left out and complained of. It does not look at whether profiling is
/// on.
Settings load_settings(const Environment& environment);

}  // namespace cuprofile
