#pragma once

#include "tests/support/built.hpp"

namespace cuprofile::test {

/// This build, installed and then moved to a prefix of the given name.
class MovedInstall {
 public:
  explicit MovedInstall(const std::string& name = "moved")
      : prefix_(std::filesystem::canonical(dir_.path()) / name) {
    built::output_of({CUPROFILE_CMAKE, "--install", build_path(), "--prefix", dir_ / "first"});
    std::filesystem::rename(dir_ / "first", prefix_);
  }

  std::string operator/(const std::string& relative) const { return prefix_ / relative; }

 private:
  TempDir dir_;
  std::filesystem::path prefix_;
};

}  // namespace cuprofile::test
