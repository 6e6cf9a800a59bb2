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
  struct Unlock {
    void operator()(FairMutex* mutex) const { mutex->unlock(); }
  };

 public:
  /// Null if the wait was given up.
  using Lock = std::unique_ptr<FairMutex, Unlock>;

  Lock lock(std::optional<Duration> timeout = std::nullopt);

  bool has_waiters();

 private:
  void unlock();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool locked_ = false;
  std::deque<std::uint64_t> waiting_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace cuprofile
