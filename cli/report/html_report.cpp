#include <map>
#include <nlohmann/json.hpp>

#include "cli/output/safe_text.hpp"
#include "cli/render/render.hpp"
#include "cli/report/formats.hpp"
#include "cli/sections/shared_columns.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::size_t heat_map_rows = 24;
constexpr std::size_t short_name_width = 54;

Json header_json(const Profile& profile) {
  const Job& job = *profile.job;
  Json gpus = Json::array();
  for (const Gpu& gpu : profile.gpus) gpus.push_back(gpu.name);
  return {{"command", job.command()},
          {"rows", profile.rows},
          {"logs", job.logs.size()},
          {"gpus", gpus},
          {"warnings", job.warnings}};
}

/// Every activity's names, and for those of the heat map each rank's time.
Json activities_json(const Profile& profile) {
  Json activities = Json::array();
  for (const Activity& activity : profile.activities) {
    activities.push_back({{"name", activity.name},
                          {"short_name", fit_name(printable(activity.name), short_name_width)},
                          {"slowed", activity.slowed()}});
    if (activities.size() <= heat_map_rows) activities.back()["ranks"] = rank_times_json(profile, activity);
  }
  return activities;
}

/// Five numbers for each bar: its start after the previous bar's, its length, its name's index, how many
/// launches it stands for, and their time where they are several.
Json bars_json(const std::vector<Bar>& bars, std::map<std::string_view, std::size_t>& name_indices) {
  Json numbers = Json::array();
  std::int64_t previous = 0;
  for (const Bar& bar : bars) {
    numbers.push_back(bar.start_ns - previous);
    numbers.push_back(bar.end_ns - bar.start_ns);
    numbers.push_back(name_indices.emplace(*bar.name, name_indices.size()).first->second);
    numbers.push_back(bar.count);
    numbers.push_back(bar.count > 1 ? bar.busy_ns : 0);
    previous = bar.start_ns;
  }
  return numbers;
}

void add_timeline(const Profile& profile, Json& extras) {
  std::map<std::string_view, std::size_t> name_indices;
  Json lanes = Json::array();
  for (const Lane& lane : profile.lanes) {
    lanes.push_back({{"rank", profile.gpu_ranks()[lane.rank].with_host()},
                     {"label", lane.label},
                     {"slowed", lane.slowed},
                     {"ranges", lane.ranges},
                     {"bars", bars_json(lane.bars, name_indices)}});
  }
  std::vector<std::string_view> names(name_indices.size());
  for (const auto& [name, index] : name_indices) names[index] = name;
  extras["names"] = names;
  extras["lanes"] = std::move(lanes);
}

}  // namespace

void write_page(const Profile& profile, const Sink& sink) {
  Json extras = {{"header", header_json(profile)}, {"activities", activities_json(profile)}};
  add_timeline(profile, extras);
  render_page(sections_of(profile, Extent::full), std::move(extras), sink);
}

}  // namespace cuprofile::cli
