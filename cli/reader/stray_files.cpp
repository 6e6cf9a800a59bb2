#include "cli/reader/stray_files.hpp"

#include <unordered_set>

#include "cli/reader/log_file.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace fs = std::filesystem;
namespace {

/// The file that `path` is named as a backup or a draft of; empty if it is not.
std::string original_of(const fs::path& path) {
  const std::string name = path.filename().string();
  const auto named = [&](const std::string& original) { return (path.parent_path() / original).string(); };
  if (name.size() > 2 && name.starts_with('#') && name.ends_with('#'))
    return named(name.substr(1, name.size() - 2));
  if (name.ends_with('~')) return named(name.substr(0, std::min(name.rfind(".~"), name.size() - 1)));
  const std::string extension = path.extension().string();
  const bool is_backup = is_among(extension, std::array{".bak", ".orig", ".old", ".save", ".claim"});
  return is_backup || extension.starts_with(".tmp") ? named(path.stem().string()) : "";
}

bool has_own_notes(const std::string& log) {
  std::error_code ignored;
  return fs::exists(concat(log, notes_suffix), ignored);
}

}  // namespace

std::vector<fs::path> without_stray_files(std::vector<fs::path> paths) {
  std::unordered_set<std::string> all;
  for (const fs::path& path : paths) all.insert(path.string());
  const auto is_there = [&](const std::string& log) {
    return all.contains(without_gz(log)) || all.contains(without_gz(log) + ".gz");
  };
  std::erase_if(paths, [&](const fs::path& path) {
    if (const auto log = log_path_of(path); log && is_there(log->string())) return true;
    if (const std::string original = original_of(path); !original.empty() && all.contains(original))
      return !fs::is_directory(path);

    // Of a packed and a plain file, the shim wrote the one with notes. Without any, the plain one reads
    // faster.
    const std::string name = path.string();
    const bool is_packed = name.ends_with(".gz");
    const std::string twin = is_packed ? without_gz(name) : name + ".gz";
    return all.contains(twin) && !has_own_notes(name) && (is_packed || has_own_notes(twin));
  });
  return paths;
}

}  // namespace cuprofile::cli
