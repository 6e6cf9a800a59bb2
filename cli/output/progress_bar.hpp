#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/reader/byte_source.hpp"

namespace cuprofile::cli {

/// While it lives, shows on stderr how much has been read, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  /// `total_bytes` is 0 if it is not known.
  explicit ProgressBar(std::uint64_t total_bytes);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ByteCount* count() { return &done_; }

 private:
  void draw() const;

  std::uint64_t total_;
  ByteCount done_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace cuprofile::cli
