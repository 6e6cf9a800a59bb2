#include "cli/sections/shared_columns.hpp"

namespace cuprofile::cli {

Section api_calls_section(const Profile& profile, Extent) {
  std::uint64_t all_ns = 0;
  for (const HostActivity& call : profile.api_calls) all_ns += call.times.total_ns;

  Section section{.key = "api_calls", .title = "API calls"};
  const auto add = column_adder(section, profile.api_calls);
  add("name", "Name", Unit::name, &HostActivity::name);
  add("", "Time(%)", Unit::percent, [&](const HostActivity& c) {
    return percent_of(c.times.total_ns, all_ns);
  }).percent_decimals = 2;
  add("total_us", "Time", Unit::time, [](const HostActivity& c) { return c.times.total_ns; });
  add("calls", "Calls", Unit::count, [](const HostActivity& c) { return c.times.calls; });
  add("mean_us", "Avg", Unit::time, [](const HostActivity& c) { return c.times.mean_ns(); });
  add("min_us", "Min", Unit::time, [](const HostActivity& c) { return c.times.min_ns; });
  add("max_us", "Max", Unit::time, [](const HostActivity& c) { return c.times.max_ns; });
  return section;
}

}  // namespace cuprofile::cli
