#include "cli/features/library_kernels/kernel_group.hpp"

#include "cli/features/tunable_kernel.hpp"
#include "cli/output/units.hpp"

namespace cuprofile::cli::library_kernels {

std::optional<KernelGroup> find_group(const Profile& profile,
                                      const std::function<bool(const Activity&)>& is_one, const char* noun,
                                      double least_share) {
  // A shorter kernel is mostly its own start and end, whatever it does.
  constexpr double shortest_kernel_ns = 20e3;
  KernelGroup group;
  double all_ns = 0;
  for (const Activity& activity : profile.activities) {
    if (activity.slowed()) continue;
    all_ns += exclusive_ns_of(activity);
    if (activity.kind != Kind::kernel || activity.times.mean_ns() < shortest_kernel_ns || !is_one(activity))
      continue;
    group.kernels.push_back(&activity);
    group.ns += exclusive_ns_of(activity);
  }
  const std::size_t count = group.kernels.size();
  if (count == 0 || group.ns < least_share * std::max(all_ns, profile.time_use.after_start_up_ns()))
    return std::nullopt;
  group.evidence =
      concat(format_percent(group.ns / all_ns, 0), " of the GPU's work is in ", count_of(count, noun),
             count > 1 ? ", led by " : ", ", profile.short_name(group.kernels.front()->name));
  return group;
}

}  // namespace cuprofile::cli::library_kernels
