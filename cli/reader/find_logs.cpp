#include "cli/reader/find_logs.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cli/reader/input_error.hpp"
#include "cli/reader/log_reader.hpp"
#include "cli/reader/parallel.hpp"
#include "cli/reader/runs.hpp"
#include "cli/reader/stray_files.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_named_runs = 20;

// Enough for `logs/%j/%h/app.csv`.
constexpr int deepest_level = 2;

/// The files in `directories`, which become their subdirectories.
std::vector<fs::path> descend(std::vector<fs::path>& directories, bool must_be_readable) {
  std::vector<fs::path> files;
  for (const fs::path& directory : std::exchange(directories, {})) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
      std::error_code ignored;
      if (entry.is_regular_file(ignored)) files.push_back(entry.path());
      if (entry.is_directory(ignored) && !entry.path().filename().string().starts_with('.'))
        directories.push_back(entry.path());
    }
    if (error && must_be_readable) throw InputError(directory.string() + ": " + error.message());
  }
  std::sort(files.begin(), files.end(),
            [](const fs::path& a, const fs::path& b) { return a.native() < b.native(); });
  return without_stray_files(std::move(files));
}

std::vector<LogFile> logs_among(const std::vector<fs::path>& files, Warnings& warnings) {
  std::vector<LogFile> found(files.size());
  std::vector<std::string> faults(files.size());
  parallel_for(files.size(), 0, [&](std::size_t i) {
    try {
      LogFile log = describe_log(files[i]);
      if (!LogReader(log).segment().exported) found[i] = std::move(log);
    } catch (const InputError& error) {
      // Other files are skipped in silence. One that has notes, or that we may not read, gets a warning.
      const bool has_notes = LogFile{files[i]}.beside(notes_suffix).has_value();
      if (has_notes || ::access(files[i].c_str(), R_OK) != 0) faults[i] = error.what();
    }
  });
  for (const std::string& fault : faults) {
    if (!fault.empty()) warnings.push_back("passed over " + fault);
  }
  std::erase_if(found, [](const LogFile& log) { return log.path.empty(); });
  return found;
}

Run newest_run_in(const fs::path& directory, Warnings& warnings) {
  std::vector<LogFile> found;
  std::vector<fs::path> directories{directory};
  for (int level = 0; found.empty() && level <= deepest_level; ++level)
    found = logs_among(descend(directories, level == 0), warnings);
  if (found.empty()) throw NotALog(directory.string() + ": there is no profile log in this directory");

  std::vector<Run> runs = sort_into_runs(std::move(found));
  for (std::size_t i = 1; i < std::min(runs.size(), most_named_runs + 1); ++i) {
    const bool may_be_newer = runs.front().front().notes && !runs[i].front().notes;
    warnings.push_back(concat(may_be_newer ? "left out, for lack of notes: " : "left out an older run: ",
                              describe_run(runs[i])));
  }
  if (runs.size() > most_named_runs + 1) {
    warnings.push_back(concat("left out ", runs.size() - most_named_runs - 1, " still older runs"));
  }
  return std::move(runs.front());
}

/// Why a log is not read with the others that were `named`, as a wildcard names them; empty if it is.
std::string reason_to_pass_over(const LogFile& log, const std::set<fs::path>& named) {
  if (log.pipe) return {};
  if (log.path.extension() == ".prev" && named.contains(fs::path(log.path).replace_extension()))
    return log.name + ": a later run has replaced it";
  try {
    return LogReader(log).segment().exported ? log.name + ": it is an export" : "";
  } catch (const InputError& error) {
    // With notes it is a rank's log, however damaged, and no slip of the user's.
    if (!log.notes) throw;
    return error.what();
  }
}

std::vector<LogFile> named_logs(const std::vector<fs::path>& files, Warnings& warnings) {
  const std::set named(files.begin(), files.end());
  std::vector<LogFile> logs(files.size());
  std::vector<std::string> reasons(files.size());
  parallel_for(files.size(), 0, [&](std::size_t i) {
    logs[i] = describe_log(files[i]);
    if (files.size() > 1) reasons[i] = reason_to_pass_over(logs[i], named);
  });
  if (!is_among("", reasons)) return logs;
  std::vector<LogFile> kept;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    if (reasons[i].empty()) {
      kept.push_back(std::move(logs[i]));
    } else {
      warnings.push_back("passed over " + reasons[i]);
    }
  }
  return kept;
}

/// The log that the user named may hold next to nothing, if the program's first context only tried the GPU.
void warn_of_further_contexts(const LogFile& log, Warnings& warnings) {
  if (!log.notes) return;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(fs::absolute(log.path).parent_path(), ignored)) {
    const fs::path name = entry.path().filename();
    if (name == log.path.filename() || without_context(name) != log.path.filename() ||
        !entry.is_regular_file(ignored))
      continue;
    const LogFile other = describe_log(log.path.parent_path() / name);
    if (!other.notes || other.notes->pid != log.notes->pid ||
        other.notes->started_ns != log.notes->started_ns)
      continue;
    warnings.push_back(
        concat(other.name, " holds more work of the same process; name the directory to read all"));
    return;
  }
}

/// By rank, with the logs of one rank next to each other and that of its first context in front.
void sort_by_rank(std::vector<LogFile>& logs) {
  std::map<std::string, std::size_t> first_seen;
  std::vector<std::tuple<std::optional<unsigned>, std::size_t, bool, std::size_t>> order;
  order.reserve(logs.size());
  for (std::size_t i = 0; i < logs.size(); ++i) {
    order.emplace_back(logs[i].rank, first_seen.emplace(rank_key(logs[i]), i).first->second,
                       without_context(logs[i].path) != logs[i].path, i);
  }
  std::sort(order.begin(), order.end());
  std::vector<LogFile> sorted;
  sorted.reserve(logs.size());
  for (const auto& [rank, group, is_further, index] : order) sorted.push_back(std::move(logs[index]));
  logs = std::move(sorted);
}

/// Old job scripts named logs `app.0.csv`, `app.1.csv`. Numbers that begin at 0 are ranks, not process ids.
void take_ranks_from_numbered_names(std::vector<LogFile>& logs) {
  std::vector<unsigned> numbers;
  for (const LogFile& log : logs) {
    const std::string name = log.path.filename().string();
    std::optional<unsigned> number;
    for (const std::string_view part : split(name, ".")) {
      if (!number && part.data() > name.data() + 1 && is_letter(part.data()[-2]))
        number = parse_number<unsigned>(part);
    }
    if (log.rank || log.notes || !number) return;
    numbers.push_back(*number);
  }
  if (logs.size() < 2 || !is_among(0U, numbers)) return;
  for (std::size_t i = 0; i < logs.size(); ++i) logs[i].rank = numbers[i];
}

}  // namespace

std::vector<LogFile> find_logs(const std::vector<fs::path>& paths, Warnings& warnings) {
  std::vector<LogFile> logs;
  std::set<fs::path> seen;
  const auto is_new = [&](const fs::path& path) {
    std::error_code error;
    const fs::path real = fs::canonical(path, error);
    return seen.insert(error ? path : real).second;
  };
  std::vector<fs::path> files;
  for (const fs::path& path : without_stray_files(paths)) {
    if (std::error_code ignored; path == "-" || !fs::is_directory(path, ignored)) {
      if (is_new(path)) files.push_back(path);
      continue;
    }
    for (LogFile& log : newest_run_in(path, warnings)) {
      if (is_new(log.path)) logs.push_back(std::move(log));
    }
  }
  for (LogFile& log : named_logs(files, warnings)) logs.push_back(std::move(log));
  if (files.size() == 1 && logs.size() == 1) warn_of_further_contexts(logs.front(), warnings);

  take_ranks_from_numbered_names(logs);
  sort_by_rank(logs);
  for (const LogFile& log : logs) {
    if (!log.notes_fault.empty()) warnings.push_back(log.notes_fault + "; the log is read without its notes");
  }
  return logs;
}

}  // namespace cuprofile::cli
