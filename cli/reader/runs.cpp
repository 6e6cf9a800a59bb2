#include "cli/reader/runs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::uint64_t minute_ns = 60'000'000'000;

/// The file's name without the numbers that follow one of `words`; with an empty word, without any.
std::string name_without_numbers(const LogFile& log, std::initializer_list<std::string_view> words) {
  std::string kept;
  for (const char c : without_gz(log.path.filename().string())) {
    const auto follows = [&](std::string_view word) { return kept.ends_with(word); };
    if (!is_digit(c) || std::none_of(words.begin(), words.end(), follows)) kept += c;
  }
  return kept;
}

/// What the logs of one run have in common. A further context adds `.ctx<N>` to the name.
std::string name_pattern_of(const LogFile& log) {
  std::string name = log.rank ? name_without_numbers(log, {"rank", ".ctx"}) : name_without_numbers(log, {""});
  if (const std::size_t at = name.find(".ctx"); at != std::string::npos) name.erase(at, 4);
  return name;
}

bool has_run_id(const LogFile& log) { return log.notes && !log.notes->run_id.empty(); }
bool is_replaced(const LogFile& log) { return without_gz(log.path.string()).ends_with(".prev"); }

std::uint64_t time_of(const Run& run) {
  std::uint64_t started = 0;
  std::uint64_t modified = 0;
  for (const LogFile& log : run) {
    started = std::max(started, log.notes ? log.notes->started_ns : 0);
    modified = std::max(modified, log.modified_ns);
  }
  return started != 0 ? started : modified;
}

bool ranks_overlap(const Run& a, const Run& b) {
  std::set<std::optional<unsigned>> ranks;
  for (const LogFile& log : a) ranks.insert(log.rank);
  return std::any_of(b.begin(), b.end(), [&](const LogFile& log) { return ranks.contains(log.rank); });
}

/// Whether two groups of logs are parts of one run, although no run id says so.
bool belong_together(const Run& a, const Run& b) {
  const LogFile& x = a.front();
  const LogFile& y = b.front();
  if (is_replaced(x) != is_replaced(y) || x.rank.has_value() != y.rank.has_value()) return false;
  const auto within = [&](std::uint64_t limit) {
    const std::uint64_t first = time_of(a);
    const std::uint64_t second = time_of(b);
    return std::max(first, second) - std::min(first, second) <= limit;
  };
  if (!x.rank) return !has_run_id(x) && !has_run_id(y) && within(minute_ns);

  const bool named_alike = name_without_numbers(x, {""}) == name_without_numbers(y, {""});
  if (x.notes && y.notes && has_run_id(x) && has_run_id(y)) {
    // Some launchers give a run no name, and then each host or even each rank makes up its own.
    return x.notes->run_id.starts_with("host:") && y.notes->run_id.starts_with("host:") &&
           (named_alike || x.notes->host != y.notes->host) && x.notes->world_size == y.notes->world_size &&
           within(10 * minute_ns) && !ranks_overlap(a, b);
  }
  // At least one group has no notes. The names may differ in any number, such as that of a host.
  const auto fits = [](const Run& noted, const Run& other) {
    const std::optional<Notes>& notes = noted.front().notes;
    return !notes || other.front().rank < notes->world_size;
  };
  return named_alike && fits(a, b) && fits(b, a) && !ranks_overlap(a, b);
}

}  // namespace

std::vector<Run> sort_into_runs(std::vector<LogFile> logs) {
  std::map<std::string, Run> groups;
  for (LogFile& log : logs) {
    const std::string key =
        log.notes && has_run_id(log) ? "id " + log.notes->run_id : "name " + name_pattern_of(log);
    groups[is_replaced(log) ? "replaced " + key : key].push_back(std::move(log));
  }
  std::vector<Run> parts;
  parts.reserve(groups.size());
  for (auto& [key, group] : groups) parts.push_back(std::move(group));
  const auto newer = [](const Run& a, const Run& b) {
    return std::pair(!is_replaced(a.front()), time_of(a)) > std::pair(!is_replaced(b.front()), time_of(b));
  };
  std::stable_sort(parts.begin(), parts.end(), newer);

  std::vector<Run> runs;
  for (Run& part : parts) {
    const auto run =
        std::find_if(runs.begin(), runs.end(), [&](const Run& r) { return belong_together(r, part); });
    if (run == runs.end()) {
      runs.push_back(std::move(part));
    } else {
      // `belong_together` looks at a run's first log, so one with notes stays in front.
      run->insert(has_run_id(run->front()) ? run->end() : run->begin(), part.begin(), part.end());
    }
  }
  std::stable_sort(runs.begin(), runs.end(), newer);
  return runs;
}

std::string describe_run(const Run& run) {
  const LogFile& first = run.front();
  std::string text = first.name;
  if (run.size() > 1) text += concat(" and ", run.size() - 1, " more");
  if (first.notes && !first.notes->started.empty()) text += ", started " + first.notes->started;
  if (first.notes && has_run_id(first)) text += ", run " + first.notes->run_id;
  return text;
}

}  // namespace cuprofile::cli
