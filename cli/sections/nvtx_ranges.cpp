#include "cli/sections/sections.hpp"

namespace cuprofile::cli {

Section nvtx_ranges_section(const Profile& profile, Extent) {
  Section section{.key = "ranges", .title = "NVTX ranges"};
  const auto add = column_adder(section, profile.ranges);
  add("name", "Range", Unit::name, &HostActivity::name);
  add("gpu_us", "GPU time", Unit::time, &HostActivity::gpu_ns);
  add("rows", "Launches", Unit::count, &HostActivity::rows);

  // Scripts get zeros. People get these two columns only where something was counted.
  add("slowed_gpu_us", "", Unit::time, &HostActivity::slowed_gpu_ns);
  add("slowed_rows", "", Unit::count, &HostActivity::slowed_rows);
  add("", "*Slowed time", Unit::time,
      [](const HostActivity& r) { return r.slowed_rows > 0 ? Cell(r.slowed_gpu_ns) : Cell(); });
  add("", "*Counted", Unit::count,
      [](const HostActivity& r) { return r.slowed_rows > 0 ? Cell(r.slowed_rows) : Cell(); });

  add("calls", "Ranges", Unit::count, [](const HostActivity& r) { return r.times.calls; });
  add("total_us", "Host time", Unit::time, [](const HostActivity& r) { return r.times.total_ns; });
  add("mean_us", "", Unit::time, [](const HostActivity& r) { return r.times.mean_ns(); });
  add("min_us", "", Unit::time, [](const HostActivity& r) { return r.times.min_ns; });
  add("max_us", "", Unit::time, [](const HostActivity& r) { return r.times.max_ns; });
  return section;
}

}  // namespace cuprofile::cli
