#include "cli/analysis/health.hpp"

#include <fmt/format.h>

#include <map>

#include "shim/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::size_t most_named_logs = 4;
constexpr unsigned largest_job = 1 << 22;

struct Trouble {
  std::vector<std::size_t> ranks;
  std::uint64_t lost = 0;
};

std::string ending_of(const Notes& notes) {
  if (notes.ended_in_order.value_or(true)) return {};
  const Liveness liveness = liveness_of(notes);
  std::string text = liveness == Liveness::running  ? "still running"
                     : liveness == Liveness::killed ? "ended early"
                                                    : "ended early, or still running";
  if (!notes.unfinished_method.empty()) text += "; unfinished: " + demangle(notes.unfinished_method);
  return text;
}

/// Such as "ranks 0-3,8", for rising numbers.
std::string name_numbers(const std::vector<unsigned>& ranks) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    ranges.push_back(first == last ? concat(ranks[first]) : concat(ranks[first], "-", ranks[last]));
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + join(ranges, ",");
}

}  // namespace

void warn_of_missing_ranks(const std::vector<LogFile>& logs, const Filter& filter, Warnings& warnings) {
  std::set<unsigned> present;
  unsigned size = 0;
  std::optional<NumberSet> profiled;
  for (const LogFile& log : logs) {
    if (!log.rank) continue;
    present.insert(*log.rank);
    size = std::max({size, *log.rank, log.notes ? log.notes->world_size.value_or(0) : 0});
    if (log.notes && !profiled) profiled = NumberSet::parse(log.notes->profiled_ranks);
  }
  std::vector<unsigned> missing;
  for (unsigned rank = 0; rank < std::min(size, largest_job); ++rank) {
    if (admits(profiled, rank) && admits(filter.ranks, rank) && !present.contains(rank))
      missing.push_back(rank);
  }
  if (missing.empty()) return;
  warnings.push_back(name_numbers(missing) + (missing.size() == 1
                                                  ? " is missing: there is no log of it here"
                                                  : " are missing: there is no log of them here"));
}

std::string name_ranks(const std::vector<Rank>& all, const std::vector<std::size_t>& ranks) {
  std::vector<unsigned> numbers;
  std::vector<std::string> names;
  std::size_t unnamed = 0;
  for (const std::size_t index : ranks) {
    const Rank& rank = all[index];
    if (rank.number) {
      numbers.push_back(*rank.number);
    } else if (names.size() < most_named_logs) {
      names.push_back(rank.label);
    } else {
      ++unnamed;
    }
  }
  if (!numbers.empty()) names.insert(names.begin(), name_numbers(numbers));
  return join(names, ", ") + (unnamed > 0 ? concat(" and ", unnamed, " more") : "");
}

void warn_from_notes(Job& job) {
  std::map<std::string, Trouble> troubles;
  std::set<std::string> runs;
  for (std::size_t log = 0; log < job.logs.size(); ++log) {
    const std::optional<Notes>& notes = job.logs[log].notes;
    if (!notes) continue;
    const auto add = [&](const std::string& what, std::uint64_t lost = 0) {
      Trouble& trouble = troubles[what];
      if (!is_among(job.rank_of_log[log], trouble.ranks)) trouble.ranks.push_back(job.rank_of_log[log]);
      trouble.lost += lost;
    };
    if (const std::string ending = ending_of(*notes); !ending.empty()) add(ending);
    if (!notes->cut_off.empty()) add("the log was cut off: " + notes->cut_off);
    for (const auto& [reason, count] : notes->lost) {
      if (count > 0) add(fmt::format("records ({})", reason), count);
    }
    if (notes->lost_api_calls > 0) add("API calls", notes->lost_api_calls);
    if (notes->lost_nvtx_ranges > 0) add("NVTX ranges", notes->lost_nvtx_ranges);
    for (const auto& [counter, why] : notes->missing_counters) add(fmt::format("no {}: {}", counter, why));
    if (!notes->run_id.empty() && !notes->run_id.starts_with("host:")) runs.insert(notes->run_id);
  }
  for (const auto& [what, trouble] : troubles) {
    const std::string who = trouble.ranks.size() == 1 ? job.ranks[trouble.ranks[0]].with_host()
                                                      : name_ranks(job.ranks, trouble.ranks);
    job.warnings.push_back(
        concat(who, ": ", trouble.lost > 0 ? concat("lost ", trouble.lost, " ") : "", what));
  }
  if (runs.size() > 1)
    job.warnings.push_back(concat("these logs are of ", runs.size(), " runs, and are taken together"));
}

}  // namespace cuprofile::cli
