#include "cli/sections/shared_columns.hpp"

namespace cuprofile::cli {

/// The kernels and copies that have true times.
Section activities_section(const Profile& profile, Extent) {
  Section section{
      .key = "activities",
      .title = profile.times_job ? "GPU activities, with the times of the second run" : "GPU activities",
      .brief_rows = all_rows,
      .activities = activities_where(profile, [](const Activity& a) { return !a.slowed(); })};
  add_activity_columns(profile, section);
  if (std::any_of(section.activities.begin(), section.activities.end(), std::mem_fn(&Activity::estimated)))
    section.notes.push_back({"~", "The mean of the launches with true times, multiplied by all calls."});
  return section;
}

}  // namespace cuprofile::cli
