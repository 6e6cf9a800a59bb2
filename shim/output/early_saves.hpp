#pragma once

#include <mutex>
#include <vector>

#include "common/format/notes.hpp"

namespace cuprofile {

/// When the application's threads have waited for their rows to be saved. The report must not take that for
/// the job's own slowness. There are few, and any thread may add one.
class EarlySaves {
 public:
  void add(EarlySave save) {
    const std::lock_guard lock(mutex_);
    saves_.push_back(save);
  }

  std::vector<EarlySave> all() const {
    const std::lock_guard lock(mutex_);
    return saves_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<EarlySave> saves_;
};

}  // namespace cuprofile
