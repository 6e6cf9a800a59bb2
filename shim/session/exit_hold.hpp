#pragma once

#include <atomic>

#include "shim/support/time_limits.hpp"
#include "shim/support/wait.hpp"

namespace cuprofile {

/// With any CUPTI client in the process, even one that has unsubscribed, the driver crashes if a thread
/// launches while it shuts down. So once the process exits, other threads wait here, and usually end here.
class ExitHold {
 public:
  /// The shim's own part of the exit is done, and the rest has a limit: a destructor may be joining a held
  /// thread.
  void start_countdown() {
    if (until_.load() == Time::max()) until_ = Clock::now() + time_limits().threads_at_exit;
  }

  void wait() const {
    wait_for([this] { return Clock::now() >= until_.load(); }, std::nullopt);
  }

 private:
  std::atomic<Time> until_{Time::max()};
};

}  // namespace cuprofile
