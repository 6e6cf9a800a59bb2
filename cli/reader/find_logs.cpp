#include "cli/reader/find_logs.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/reader/input_error.hpp"
#include "cli/reader/log_reader.hpp"
#include "cli/reader/parallel.hpp"
#include "cli/reader/runs.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_named_runs = 20;

/// Without the notes and other files whose log is among `paths`, as a shell's `app.rank*` gives them.
std::vector<fs::path> without_side_files(std::vector<fs::path> paths) {
  std::set<fs::path> all;
  for (const fs::path& path : paths) all.insert(without_gz(path.string()));
  std::erase_if(paths, [&](const fs::path& path) {
    const auto owner = log_path_of(path);
    return owner && all.contains(*owner);
  });
  return paths;
}

std::vector<fs::path> files_in(const fs::path& directory) {
  std::error_code error;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (std::error_code ignored; entry.is_regular_file(ignored)) files.insert(entry.path());
  }
  if (error) throw InputError(directory.string() + ": " + error.message());
  std::vector<fs::path> kept;
  for (const fs::path& file : files) {
    const fs::path unpacked = without_gz(file.string());
    if (unpacked == file || !files.contains(unpacked)) kept.push_back(file);  // `gzip --keep` leaves both.
  }
  return without_side_files(kept);
}

Run newest_run_in(const fs::path& directory, Warnings& warnings) {
  const std::vector<fs::path> files = files_in(directory);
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
  if (found.empty()) throw NotALog(directory.string() + ": there is no profile log in this directory");

  std::vector<Run> runs = sort_into_runs(std::move(found));
  for (std::size_t i = 1; i < std::min(runs.size(), most_named_runs + 1); ++i) {
    warnings.push_back("left out an older run: " + describe_run(runs[i]));
  }
  if (runs.size() > most_named_runs + 1) {
    warnings.push_back(concat("left out ", runs.size() - most_named_runs - 1, " still older runs"));
  }
  return std::move(runs.front());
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
  for (const fs::path& path : without_side_files(paths)) {
    if (std::error_code ignored; path == "-" || !fs::is_directory(path, ignored)) {
      if (is_new(path)) files.push_back(path);
      continue;
    }
    for (LogFile& log : newest_run_in(path, warnings)) {
      if (is_new(log.path)) logs.push_back(std::move(log));
    }
  }
  const std::size_t first_file = logs.size();
  logs.resize(first_file + files.size());
  parallel_for(files.size(), 0, [&](std::size_t i) { logs[first_file + i] = describe_log(files[i]); });

  take_ranks_from_numbered_names(logs);
  std::stable_sort(logs.begin(), logs.end(),
                   [](const LogFile& a, const LogFile& b) { return a.rank < b.rank; });
  for (const LogFile& log : logs) {
    if (!log.notes_fault.empty()) warnings.push_back(log.notes_fault + "; the log is read without its notes");
  }
  return logs;
}

}  // namespace cuprofile::cli
