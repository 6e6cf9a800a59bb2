#include "cli/analysis/findings.hpp"

#include "cli/output/units.hpp"
#include "cli/sections/sections.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {

Section findings_section(const Profile& profile, Extent) {
  Section section{.key = "findings", .title = "Findings", .layout = Layout::list, .brief_rows = 5};
  const std::vector<Finding> findings = findings_of(profile);
  const auto add = column_adder(section, findings);
  add("kind", "", Unit::text, &Finding::kind);
  add("title", "Finding", Unit::text, &Finding::title);
  add("name", "Name", Unit::name, [](const Finding& f) { return f.activity->name; });
  add("cost", "Cost", Unit::text, describe_stake);
  add("stake_us", "", Unit::time, &Finding::stake_ns);
  add("wasted", "", Unit::count,
      [](const Finding& f) { return f.wasted_unit.empty() ? Cell() : Cell(f.wasted); });
  add("wasted_unit", "", Unit::text, [](const Finding& f) { return unless_empty(f.wasted_unit); });
  add("evidence", "Why", Unit::text, &Finding::evidence);
  add("place", "", Unit::text, [](const Finding& f) { return unless_empty(f.place); });
  add("", "Where", Unit::text, [](const Finding& f) {
    return f.place.empty() ? "" : concat(f.place, ", with ", format_percent(f.place_share, 0), " of it");
  });
  add("cure", "Cure", Unit::text, &Finding::cure);
  if (findings.empty() && !profile.counters.empty()) section.notes.push_back({"", "No findings."});
  return section;
}

}  // namespace cuprofile::cli
