#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "common/support/clock.hpp"

namespace cuprofile {

/// A lock that is granted in order of arrival. With a plain mutex, a thread that counts launch after launch
/// would keep all others out.
class FairMutex {
  struct End {
    void operator()(FairMutex* turnstile) const { turnstile->end_turn(); }
  };

 public:
  /// Null if the wait was given up.
  using Lock = std::unique_ptr<FairMutex, End>;

  Lock take(std::optional<Duration> patience = std::nullopt);

 private:
  void end_turn();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool taken_ = false;
  std::deque<std::uint64_t> waiting_;
  std::uint64_t tickets_ = 0;
};

}  // namespace cuprofile
