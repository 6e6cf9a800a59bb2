#pragma once

#include <filesystem>
#include <vector>

namespace cuprofile::cli {

/// Without the files that only accompany or repeat another of `paths`: notes and side tables, an editor's
/// backups, and the copy that `gzip --keep` or `gunzip --keep` leaves.
std::vector<std::filesystem::path> without_stray_files(std::vector<std::filesystem::path> paths);

}  // namespace cuprofile::cli
