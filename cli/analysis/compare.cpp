#include "cli/analysis/compare.hpp"

#include <limits>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

double percent_change(double before, double after) {
  if (before == after) return 0;
  return before == 0 ? std::numeric_limits<double>::infinity() : 100 * (after - before) / before;
}

/// Hits, resident warps, and CUPTI's rates and averages: a rise in these is no sign of harm.
bool more_may_be_better(const std::string& counter) {
  return contains(counter, "_hit") || counter == "active_warps" ||
         (contains(counter, "__") && !counter.ends_with(".sum"));
}

Change time_change(const Activity& before, const Activity& after, const Limits& limits) {
  Change change{"time", before.times.mean_ns(), after.times.mean_ns()};
  if (before.slowed() || after.slowed()) {
    change.not_judged = "slowed by counting";
    return change;
  }
  change.percent = percent_change(before.times.mean_ns(), after.times.mean_ns());
  if (!limits.time) change.not_judged = "only counters are";
  return change;
}

Change counter_change(const std::string& counter, const Activity& before, const Activity& after,
                      const Limits& limits) {
  Change change{counter, before.per_launch(counter), after.per_launch(counter)};
  if (!change.before || !change.after) {
    change.not_judged = "in one run only";
    return change;
  }
  change.percent = percent_change(*change.before, *change.after);
  if (more_may_be_better(counter)) change.not_judged = "more may be better";
  if (!limits.counters) change.not_judged = "only time is";
  return change;
}

}  // namespace

Comparison compare(const Profile& before, const Profile& after, const Limits& limits) {
  std::map<std::string_view, const Activity*> unmatched;
  for (const Activity& activity : before.activities) unmatched[activity.name] = &activity;
  std::vector<std::string> counters = after.counters;
  for (const std::string& counter : before.counters) {
    if (!is_among(counter, counters)) counters.push_back(counter);
  }

  Comparison comparison;
  for (const Activity& now : after.activities) {
    ActivityChanges& entry = comparison.activities.emplace_back(ActivityChanges{nullptr, &now});
    const auto match = unmatched.extract(now.name);
    if (!match) continue;
    const Activity& then = *match.mapped();
    entry.before = &then;
    entry.changes.push_back(time_change(then, now, limits));
    for (const std::string& counter : counters) {
      if (then.counters.contains(counter) || now.counters.contains(counter)) {
        entry.changes.push_back(counter_change(counter, then, now, limits));
      }
    }
    for (Change& change : entry.changes) {
      if (!limits.percent || !change.not_judged.empty()) continue;
      change.failed = change.percent > *limits.percent;
      ++comparison.judged;
      comparison.failed += change.failed ? 1 : 0;
    }
  }
  for (const Activity& then : before.activities) {
    if (unmatched.contains(then.name)) comparison.activities.push_back({&then, nullptr});
  }
  return comparison;
}

}  // namespace cuprofile::cli
