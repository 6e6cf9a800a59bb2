#include <map>

#include "cli/analysis/metrics.hpp"
#include "cli/output/safe_text.hpp"
#include "cli/report/formats.hpp"

namespace cuprofile::cli {
namespace {

/// page/page.html, with its style and scripts put in by the build.
constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::string_view data_mark = "{{data}}";

constexpr std::size_t heat_map_rows = 24;
constexpr std::size_t short_name_width = 54;

/// Five numbers for each bar: its start after the previous bar's, its length, its name, how many launches it
/// stands for, and their time where they are several.
void write_bars(const std::vector<Bar>& bars, std::map<std::string_view, std::size_t>& names,
                JsonWriter& json) {
  std::int64_t previous = 0;
  for (const Bar& bar : bars) {
    json.value(bar.start_ns - previous);
    json.value(bar.end_ns - bar.start_ns);
    json.value(names.emplace(*bar.name, names.size()).first->second);
    json.value(bar.count);
    json.value(bar.count > 1 ? bar.busy_ns : 0);
    previous = bar.start_ns;
  }
}

void write_timeline(const Profile& profile, JsonWriter& json) {
  std::map<std::string_view, std::size_t> numbers;
  json.key("lanes").objects(profile.lanes, [&](const Lane& lane) {
    json.field("rank", profile.gpu_ranks()[lane.rank].with_host());
    json.field("label", lane.label);
    json.field("slowed", lane.slowed);
    json.field("ranges", lane.ranges);
    json.key("bars").array([&] { write_bars(lane.bars, numbers, json); });
  });
  std::vector<std::string_view> names(numbers.size());
  for (const auto& [name, number] : numbers) names[number] = name;
  json.key("names").values(names);
}

}  // namespace

void write_page(const Profile& profile, const Sink& sink) {
  const std::size_t mark = page.find(data_mark);
  sink(page.substr(0, mark));
  JsonWriter json(sink);
  json.object([&] {
    write_json(profile, heat_map_rows, json.key("report"));
    json.key("short_names").array([&] {
      for (const Activity& activity : profile.activities)
        json.value(fit_name(printable(activity.name), short_name_width));
    });
    json.key("counters").values(profile.counters);
    json.key("metrics").objects(metrics(), [&](const Metric& metric) {
      json.field("key", metric.key);
      json.field("title", metric.title);
      json.field("percent", metric.is_percent);
    });
    write_timeline(profile, json);
  });
  json.finish();
  sink(page.substr(mark + data_mark.size()));
}

}  // namespace cuprofile::cli
