#pragma once

#include <mutex>
#include <utility>
#include <vector>

#include "shim/output/side_file.hpp"

namespace cuprofile {

/// Carries a bounded number of records from the thread that flushes CUPTI to the writer.
template <class Value>
class Arrivals {
 public:
  void add(const Value& value) {
    constexpr std::size_t most_waiting = std::size_t{1} << 20;
    const std::lock_guard lock(mutex_);
    if (values_.size() < most_waiting) {
      values_.push_back(value);
    } else {
      ++dropped_;
    }
  }

  void drop() {
    const std::lock_guard lock(mutex_);
    ++dropped_;
  }

  /// Those that were dropped, or found no room, are counted as lost lines of `file`.
  std::vector<Value> take(SideFile& file) {
    const std::lock_guard lock(mutex_);
    file.count_lost(std::exchange(dropped_, 0));
    return std::exchange(values_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Value> values_;
  std::uint64_t dropped_ = 0;
};

}  // namespace cuprofile
