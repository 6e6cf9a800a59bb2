#pragma once

#include <filesystem>
#include <string>

// Found from this program's own place, so that a build can be copied to a node with a GPU.
namespace cuprofile::test {

inline std::filesystem::path in_build(const std::string& relative) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path().parent_path() / relative;
}

/// The build's `configs` is a link into the checkout.
inline std::filesystem::path in_checkout(const std::string& relative) {
  return std::filesystem::canonical(in_build("share/cuprofile/configs")).parent_path() / relative;
}

}  // namespace cuprofile::test
