#include "cli/features/feature.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cli/features/stalls/reasons.hpp"
#include "cli/features/tunable_kernel.hpp"
#include "cli/output/safe_text.hpp"
#include "cli/output/units.hpp"
#include "cli/profile/shared_columns.hpp"
#include "cli/reader/side_table.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

/// Below this, a share is off by more than 20 points too often.
constexpr std::uint64_t fewest_samples = 25;
constexpr std::size_t brief_lines_of_kernel = 2;
constexpr double least_percent_of_line = 1;
constexpr double least_stalled_share = 0.4;

/// Samples by CUPTI's reason.
struct StallCounts {
  std::map<std::string, std::uint64_t> by_reason;
  std::uint64_t total = 0;

  void add(const std::string& reason, std::uint64_t samples) {
    by_reason[reason] += samples;
    total += samples;
  }
  const auto& commonest() const {
    return *std::ranges::max_element(by_reason, {}, [](const auto& entry) { return entry.second; });
  }
  /// Off by two standard deviations of a binomial.
  Figure percent(std::uint64_t samples) const {
    const double share = percent_of(samples, total);
    return Figure::estimate(share, 2 * std::sqrt(share * (100 - share) / static_cast<double>(total)));
  }
};

struct KernelStalls : StallCounts {
  std::map<std::string, StallCounts> by_line;  ///< By `file:line`.
};

struct StalledLine {
  std::string_view place;
  std::string_view reason;
  Figure percent;  ///< Of the kernel's samples.
};

/// For people, a line stands once with its commonest reason: split by reason, the worst line could vanish.
std::vector<StalledLine> lines_by_weight(const KernelStalls& stalls, bool split_by_reason) {
  std::vector<StalledLine> lines;
  for (const auto& [place, counts] : stalls.by_line) {
    if (!split_by_reason) lines.push_back({place, counts.commonest().first, stalls.percent(counts.total)});
    for (const auto& [reason, samples] : counts.by_reason) {
      if (split_by_reason) lines.push_back({place, reason, stalls.percent(samples)});
    }
  }
  std::erase_if(lines, [](const StalledLine& line) { return line.percent.value < least_percent_of_line; });
  std::ranges::stable_sort(lines, std::greater(), [](const StalledLine& line) { return line.percent.value; });
  return lines;
}

std::optional<Finding> stalled(const Activity& kernel, const KernelStalls& stalls) {
  const auto& [reason, samples] = stalls.commonest();
  const double share = percent_of(samples, stalls.total) / 100;
  const StallMeaning meaning = meaning_of(reason);
  if (share < least_stalled_share || meaning.cure.empty()) return std::nullopt;
  Finding finding{
      &kernel, "stalls", "Stalled warps",
      fmt::format("in {} of the samples, a warp {} ({})", format_percent(share, 0), meaning.words, reason),
      std::string(meaning.cure)};
  finding.stake_ns = exclusive_ns_of(kernel) * share;
  finding.relative_error = 2 / std::sqrt(static_cast<double>(samples));
  for (const auto& [line, counts] : stalls.by_line) {
    const auto here = counts.by_reason.find(reason);
    const double part = here != counts.by_reason.end() ? percent_of(here->second, samples) / 100 : 0;
    if (part > finding.place_share) std::tie(finding.place, finding.place_share) = std::pair(line, part);
  }
  return finding;
}

/// `stalls`: what each kernel's warps do, by sampling their program counters.
class Stalls : public Feature {
 public:
  void read(Reading& reading) override {
    Job& job = reading.job;
    for (std::size_t log = 0; log < job.logs.size(); ++log) {
      if (reading.spilled.logs[log].segments.empty()) continue;  // It is another device's.
      read_side_table(job.logs[log], stalls_table, reading.warnings[log], [&](const SideRow& row) {
        const std::uint64_t samples = row.number("samples");
        const std::string reason = row.text("reason");
        const std::string line =
            row.cell("file").empty() ? "" : concat(row.text("file"), ":", row.number("line"));
        const Name& name = job.names.find(row.cell("function"));
        if (samples == 0 || !name.selected) return;
        KernelStalls& stalls = by_name_[name.text];
        stalls.add(reason, samples);
        if (!line.empty()) stalls.by_line[line].add(reason, samples);
      });
    }
  }

  bool empty() const override { return by_name_.empty(); }

  void add_sections(const Profile& profile, Extent extent, Sections& sections) const override {
    if (empty()) return;
    sections.emplace(Topic::kernels, kernels_section(profile));
    sections.emplace(Topic::kernels, lines_section(profile, extent, false));
    if (extent == Extent::full) sections.emplace(Topic::kernels, lines_section(profile, extent, true));
  }

  void add_findings(const Profile& profile, std::vector<Finding>& findings) const override {
    for (const Activity& kernel : profile.activities) {
      const KernelStalls* stalls = is_worth_tuning(kernel) ? stalls_of(profile, kernel) : nullptr;
      if (std::optional<Finding> finding = stalls != nullptr ? stalled(kernel, *stalls) : std::nullopt)
        findings.push_back(std::move(*finding));
    }
  }

 private:
  const KernelStalls* stalls_of(const Profile& profile, const Activity& activity) const {
    const auto found = by_name_.find(activity.name);
    const bool is_known = found != by_name_.end() && found->second.total >= fewest_samples;
    return is_known && is_whole_kernel(profile, activity) ? &found->second : nullptr;
  }

  Section kernels_section(const Profile& profile) const {
    Section section{.title = "What warps do, by sampling", .nesting = Nesting::fields};
    std::vector<const StallCounts*> kernels;
    std::uint64_t shown = 0;
    for (const Activity& activity : profile.activities) {
      const KernelStalls* stalls = stalls_of(profile, activity);
      if (stalls == nullptr) continue;
      section.activities.push_back(&activity);
      kernels.push_back(stalls);
      shown += stalls->total;
    }
    add_activity_names(section);
    const auto add = column_adder(section, kernels);
    add("stall_samples", "Samples", Unit::count, &StallCounts::total).shown = Shown::text_only;
    add("", "Share", Unit::percent, [](const StallCounts* k) {
      return k->percent(k->commonest().second);
    }).shown = Shown::text_only;
    add("", "Most often, a warp", Unit::text,
        [](const StallCounts* k) { return printable(meaning_of(k->commonest().first).words); });
    add("stalls", "", Unit::text, [](const StallCounts* k) {
      return Cell([k] {
        Json shares = Json::object();
        for (const auto& [reason, samples] : k->by_reason)
          shares[reason] = percent_of(samples, k->total) / 100;
        return shares;
      });
    });

    std::uint64_t all = 0;
    for (const auto& [name, stalls] : by_name_) all += stalls.total;
    if (shown < all) {
      section.notes.push_back(
          {"",
           concat(format_percent(percent_of(all - shown, all) / 100),
                  " of the samples are left out: they lie in functions that were not inlined, or in kernels "
                  "with too few",
                  profile.grouping == Grouping::name ? "." : ", or in those that --by divides.")});
    }
    note_whole_run(profile.job->filter, "Stalls", section);
    return section;
  }

  Section lines_section(const Profile& profile, Extent extent, bool for_scripts) const {
    Section section{.key = for_scripts ? "stall_lines" : "",
                    .title = "What warps do, by source line",
                    .anchor = "stall_lines",
                    .nesting = Nesting::array,
                    .shown = for_scripts ? Shown::nowhere : Shown::everywhere};
    std::vector<StalledLine> lines;
    for (const Activity& activity : profile.activities) {
      const KernelStalls* stalls = stalls_of(profile, activity);
      if (stalls == nullptr) continue;
      std::vector<StalledLine> own = lines_by_weight(*stalls, for_scripts);
      if (extent == Extent::brief) own.resize(std::min(own.size(), brief_lines_of_kernel));
      lines.insert(lines.end(), own.begin(), own.end());
      section.activities.resize(lines.size(), &activity);
    }
    add_activity_names(section);
    const auto add = column_adder(section, lines);
    add("percent", "Share", Unit::percent, &StalledLine::percent);
    add("place", "", Unit::text, &StalledLine::place);
    add("", "Line", Unit::text,
        [](const StalledLine& line) { return printable(line.place.substr(line.place.rfind('/') + 1)); });
    add("reason", "", Unit::text, &StalledLine::reason);
    add("", "Most often, a warp", Unit::text,
        [](const StalledLine& line) { return printable(meaning_of(line.reason).words); });
    return section;
  }

  std::map<std::string, KernelStalls> by_name_;  ///< Also of device functions that were not inlined.
};

}  // namespace

std::unique_ptr<Feature> make_stalls_feature() { return std::make_unique<Stalls>(); }

}  // namespace cuprofile::cli
