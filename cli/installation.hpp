#pragma once

#include <filesystem>

// Everything is found from the running executable, so an install can be moved, and a build tree works as one.
namespace cuprofile::cli {

inline std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

inline std::filesystem::path install_prefix() { return executable_path().parent_path().parent_path(); }

inline std::filesystem::path shim_path() { return install_prefix() / "lib" / "libcuprofile.so"; }

/// The ready config files.
inline std::filesystem::path configs_dir() { return install_prefix() / "share" / "cuprofile" / "configs"; }

}  // namespace cuprofile::cli
