#include "cli/sections/shared_columns.hpp"

#include <nlohmann/json.hpp>

namespace cuprofile::cli {

void add_activity_names(Section& section) {
  column_adder(section, section.activities)("", "Name", Unit::name, &Activity::name);
}

void add_activity_columns(const Profile& profile, Section& section) {
  const auto add = column_adder(section, section.activities);
  add("name", "Name", Unit::name, &Activity::name);
  add("method", "", Unit::text, &Activity::method);
  add("kind", "", Unit::text, [](const Activity* a) { return name_of(a->kind); });
  add("percent", "Time(%)", Unit::percent, [](const Activity* a) {
    return 100 * a->share;
  }).percent_decimals = 2;
  add("total_us", "Time", Unit::time, [](const Activity* a) { return marked_time(*a, a->total_ns()); });
  add("calls", "Calls", Unit::count, &Activity::calls);
  add("mean_us", "Avg", Unit::time, [](const Activity* a) { return a->times.mean_ns(); });
  add("min_us", "Min", Unit::time, [](const Activity* a) { return a->times.min_ns; });
  add("max_us", "Max", Unit::time, [](const Activity* a) { return a->times.max_ns; });
  add("times", "", Unit::text, [](const Activity* a) { return name_of(a->time_source); });
  add("timed_calls", "", Unit::count, [](const Activity* a) { return a->times.calls; });
  add("ranks", "", Unit::text,
      [&](const Activity* a) { return Cell([&profile, a] { return rank_times_json(profile, *a); }); });
}

Cell marked_time(const Activity& activity, double ns) {
  return {ns, activity.slowed() ? "*" : activity.estimated() ? "~" : ""};
}

double percent_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100 * (static_cast<double>(part) / static_cast<double>(whole));
}

Json rank_json(const Rank& rank) {
  return {{"rank", or_null(rank.number)}, {"label", rank.label}, {"host", or_null(unless_empty(rank.host))}};
}

Json rank_times_json(const Profile& profile, const Activity& activity) {
  Json ranks = Json::array();
  for (const auto& [rank, time] : activity.by_rank) {
    Json& entry = ranks.emplace_back(rank_json(profile.ranks_of(activity)[rank]));
    const std::optional<double> total_ns = activity.total_of(time);
    entry["calls"] = time.calls;
    entry["total_us"] = total_ns ? Json(*total_ns / 1000) : Json();
  }
  return ranks;
}

}  // namespace cuprofile::cli
