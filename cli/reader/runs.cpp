#include "cli/reader/runs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t minute_ns = 60'000'000'000;
constexpr unsigned largest_job = 1 << 22;

bool has_run_id(const LogFile& log) { return log.notes && !log.notes->run_id.empty(); }
bool is_replaced(const LogFile& log) { return without_gz(log.path.string()).ends_with(".prev"); }

/// The file's name without all that may tell the logs of a run apart: numbers, the host, the shim's suffixes.
std::string family_name(const LogFile& log) {
  std::string name = without_gz(log.path.filename().string());
  const auto erase = [&name](const std::string& part) {
    for (std::size_t at = 0; !part.empty() && (at = name.find(part, at)) != std::string::npos;)
      name.erase(at, part.size());
  };
  if (log.notes) {
    erase(concat(".", log.notes->host, ".pid"));
    erase(log.notes->host);
  }
  erase(".ctx");
  std::erase_if(name, [](char c) { return is_digit(c) || c == '-'; });
  return name;
}

/// What the logs of one run without notes have in common. Numbers beside a rank's may be parameters.
std::string name_pattern_of(const LogFile& log) {
  if (!log.rank) return family_name(log);
  std::string kept;
  for (const char c : without_gz(without_context(log.path).filename().string())) {
    if (!is_digit(c) || !kept.ends_with("rank")) kept += c;
  }
  return kept;
}

/// Notes that were not written last of all can be a heartbeat old.
std::uint64_t alive_until(const LogFile& log, const Notes& notes) {
  const Liveness liveness = liveness_of(notes);
  if (liveness == Liveness::running) return UINT64_MAX;
  const std::uint64_t next_update_ns = notes.updated_ns + to_ns(notes_heartbeat);
  if (liveness == Liveness::unknown) return next_update_ns;
  if (liveness == Liveness::ended) return notes.updated_ns;
  return std::max(notes.updated_ns, std::min(log.modified_ns, next_update_ns));
}

/// The runs of those logs whose notes name one, as indices into `logs`.
std::vector<std::vector<std::size_t>> noted_runs(const std::vector<LogFile>& logs) {
  std::vector<RunMember> members;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    const LogFile& log = logs[i];
    if (!log.notes || !has_run_id(log)) continue;
    RunMember& member = members.emplace_back(RunMember{owner_of(*log.notes), log.notes->rank,
                                                       log.notes->world_size, family_name(log),
                                                       log.notes->started_ns, alive_until(log, *log.notes)});
    if (is_replaced(log)) member.owner.run_id += " replaced";
    places.push_back(i);
  }
  std::vector<std::vector<std::size_t>> runs = group_into_runs(members);
  for (std::vector<std::size_t>& run : runs) {
    for (std::size_t& index : run) index = places[index];
    std::sort(run.begin(), run.end());
  }
  return runs;
}

struct DatedRun {
  Run logs;
  std::set<unsigned> ranks;
  std::uint64_t started_ns = 0;
  std::uint64_t modified_ns = 0;

  void add(LogFile log) {
    if (log.rank) ranks.insert(*log.rank);
    if (log.notes) started_ns = std::max(started_ns, log.notes->started_ns);
    modified_ns = std::max(modified_ns, log.modified_ns);
    logs.push_back(std::move(log));
  }

  auto precedence() const {
    return std::tuple(!is_replaced(logs.front()), has_run_id(logs.front()),
                      started_ns != 0 ? started_ns : modified_ns);
  }

  /// Whether logs without notes, named like its own, are a part of it.
  bool takes(const DatedRun& part) const {
    const LogFile& first = logs.front();
    if (!first.rank) return !has_run_id(first) && modified_ns <= part.modified_ns + minute_ns;
    return std::all_of(part.ranks.begin(), part.ranks.end(), [&](unsigned rank) {
      return !ranks.contains(rank) && (!first.notes || rank < first.notes->world_size);
    });
  }
};

void sort_by_precedence(std::vector<DatedRun>& runs) {
  std::stable_sort(runs.begin(), runs.end(),
                   [](const DatedRun& a, const DatedRun& b) { return a.precedence() > b.precedence(); });
}

}  // namespace

std::vector<Run> sort_into_runs(std::vector<LogFile> logs) {
  std::vector<DatedRun> parts;
  const std::vector<std::vector<std::size_t>> noted = noted_runs(logs);
  std::map<std::pair<bool, std::string>, DatedRun> by_name;
  for (LogFile& log : logs) {
    if (has_run_id(log)) continue;
    DatedRun& part = by_name[{log.rank.has_value(), name_pattern_of(log)}];
    part.add(std::move(log));
  }
  for (const std::vector<std::size_t>& run : noted) {
    DatedRun& part = parts.emplace_back();
    for (const std::size_t index : run) part.add(std::move(logs[index]));
  }
  for (auto& [name, part] : by_name) parts.push_back(std::move(part));
  sort_by_precedence(parts);

  // Only the first run is read, so only that one is worth completing with logs that lack notes.
  std::vector<Run> runs(1);
  DatedRun& newest = parts.front();
  const std::string family = family_name(newest.logs.front());
  for (DatedRun& part : std::span(parts).subspan(1)) {
    const LogFile& first = part.logs.front();
    const bool is_alike = first.rank.has_value() == newest.logs.front().rank.has_value() &&
                          (first.rank ? family_name(first) == family : !is_replaced(first));
    if (!has_run_id(first) && is_alike && newest.takes(part)) {
      for (LogFile& log : part.logs) newest.add(std::move(log));
    } else {
      runs.push_back(std::move(part.logs));
    }
  }
  runs.front() = std::move(newest.logs);
  return runs;
}

std::size_t count_runs(const std::vector<LogFile>& logs) { return noted_runs(logs).size(); }

std::vector<unsigned> missing_ranks(const std::vector<LogFile>& logs,
                                    const std::optional<NumberSet>& wanted) {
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
    if (admits(profiled, rank) && admits(wanted, rank) && !present.contains(rank)) missing.push_back(rank);
  }
  return missing;
}

std::string rank_key(const LogFile& log) {
  if (log.rank) return concat(*log.rank);
  if (!log.notes || log.notes->pid == 0) return concat("file ", without_context(log.path).string());
  const Notes& notes = *log.notes;
  return concat("process ", notes.host, " ", notes.pid, " ", notes.started_ns, " ", notes.device_uuid);
}

fs::path without_context(const fs::path& log) {
  constexpr std::string_view suffix = ".ctx";
  std::string name = log.filename().string();
  const std::size_t at = name.rfind(suffix);
  if (at == std::string::npos) return log;
  const std::size_t end = std::min(name.find_first_not_of("0123456789", at + suffix.size()), name.size());
  return end == at + suffix.size() ? log : log.parent_path() / name.erase(at, end - at);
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
