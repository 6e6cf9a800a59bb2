#include "cli/reader/log_file.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <system_error>

#include "cli/reader/input_error.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace fs = std::filesystem;
namespace {

/// The number after the last `rank` in the name.
std::optional<unsigned> rank_in_name(const std::string& name) {
  const std::string lower = to_lower(name);
  for (std::size_t at = lower.rfind("rank"); at != std::string::npos;
       at = at == 0 ? lower.npos : lower.rfind("rank", at - 1)) {
    unsigned rank = 0;
    if (std::from_chars(lower.data() + at + 4, lower.data() + lower.size(), rank).ec == std::errc())
      return rank;
  }
  return std::nullopt;
}

}  // namespace

std::string without_gz(std::string name) {
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name;
}

std::optional<fs::path> LogFile::beside(std::string_view suffix) const {
  if (pipe) return std::nullopt;
  const auto exists = [](const std::string& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored);
  };
  const auto beside_name = [&](const std::string& log, std::string_view ending) -> std::optional<fs::path> {
    for (const std::string& candidate : {concat(log, ending), concat(log, ending, ".gz")}) {
      if (exists(candidate)) return candidate;
    }
    return std::nullopt;
  };
  const std::string own = path.string();
  if (auto found = beside_name(own, suffix)) return found;
  // The log may have been packed or unpacked since. With notes of its own, it is another than its namesake.
  if (suffix != notes_suffix && beside_name(own, notes_suffix)) return std::nullopt;
  if (own.ends_with(".gz")) return beside_name(without_gz(own), suffix);
  return exists(own + ".gz") ? std::nullopt : beside_name(own + ".gz", suffix);
}

std::optional<fs::path> log_path_of(const fs::path& path) {
  const std::string name = without_gz(path.string());
  for (const std::string_view suffix : suffixes_beside_a_log()) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return std::nullopt;
}

LogFile describe_log(const fs::path& path) {
  LogFile log{path, path == "-" ? "standard input" : path.string()};
  struct stat status {};
  if (path != "-" && ::stat(path.c_str(), &status) != 0) {
    throw InputError(log.name + ": " + std::generic_category().message(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    log.pipe = std::make_shared<RewindablePipe>(open_text(path));
    return log;
  }

  log.size = status.st_size;
  log.modified_ns = status.st_mtim.tv_sec * std::uint64_t{1'000'000'000} + status.st_mtim.tv_nsec;
  try {
    if (const auto notes = log.beside(notes_suffix)) log.notes = read_notes(*notes);
  } catch (const InputError& error) {
    log.notes_fault = error.what();
  }
  log.rank = log.notes && log.notes->rank ? log.notes->rank : rank_in_name(path.filename().string());
  return log;
}

}  // namespace cuprofile::cli
