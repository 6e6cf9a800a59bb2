#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace cuprofile {

/// How long a GPU was busy in each minute, with overlap counted once, in bounded memory.
class BusyMinutes {
 public:
  struct Key {
    std::uint64_t minute = 0;
    bool slowed = false;
    bool sampled = false;

    auto operator<=>(const Key&) const = default;
  };

  /// From the first work in the minute to the last.
  struct Period {
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::uint64_t busy_ns = 0;

    void add(const Period& more);
  };

  /// Work may come out of order, by some thousand rows.
  void add(std::uint64_t start_ns, std::uint64_t end_ns, bool slowed, bool sampled);

  /// After a week, the periods of the older half are joined in pairs.
  const std::map<Key, Period>& periods() const { return periods_; }

 private:
  struct Stretch {
    std::uint64_t start_ns;
    std::uint64_t end_ns;
  };

  void count(Stretch stretch, bool slowed, bool sampled);
  void join_old_periods();

  std::vector<Stretch> recent_;  ///< What has been counted: disjoint, and in rising order.
  std::uint64_t forgotten_until_ns_ = 0;
  std::map<Key, Period> periods_;
};

}  // namespace cuprofile
