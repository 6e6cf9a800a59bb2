#pragma once

#include <atomic>
#include <memory>

#include "shim/support/wait.hpp"

namespace cuprofile {

/// Keeps some driver calls away from a switch of activity kinds. CUPTI builds a record over several of the
/// driver's inner callbacks, and a switch turns those on and off one by one. A memset that meets only some of
/// them leaves a wild pointer in its record, on which CUPTI's own thread crashes later.
class CallGate {
  struct Open {
    void operator()(CallGate* gate) const { --gate->closers_; }
  };

 public:
  using Closed = std::unique_ptr<CallGate, Open>;

  /// A call that finds it closed waits so long at most.
  explicit CallGate(Duration longest_hold) : longest_hold_(longest_hold) {}

  void enter() {
    const auto gets_in = [this] {
      // `close` writes and then reads in the opposite order, so at least one of the two sees the other.
      ++inside_;
      if (closers_ == 0) return true;
      --inside_;
      return false;
    };
    if (!gets_in() && !wait_for([&] { return closers_ == 0 && gets_in(); }, longest_hold_)) ++inside_;
  }
  void leave() { --inside_; }

  Closed close() {
    ++closers_;
    return Closed(this);
  }

  /// Whether the calls from before it was closed return in that time.
  bool drains_within(Duration timeout) const {
    return wait_for([this] { return inside_ == 0; }, timeout);
  }

 private:
  const Duration longest_hold_;
  std::atomic<int> closers_{0};
  std::atomic<int> inside_{0};
};

}  // namespace cuprofile
