#pragma once

#include <optional>
#include <string>

#include "shim/support/held_file.hpp"

namespace cuprofile {

/// Disk space, held in a file without a name, for a file that must be written when the disk has become full.
class KeptRoom {
 public:
  /// Holds at least `bytes` in the directory of `path`, as far as there are any. Each size is tried once.
  void keep(const std::string& path, std::size_t bytes);

  void release();

 private:
  std::optional<HeldFile> file_;
  std::size_t asked_for_ = 0;
};

}  // namespace cuprofile
