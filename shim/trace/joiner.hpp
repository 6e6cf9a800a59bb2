#pragma once

#include <functional>
#include <span>
#include <vector>

#include "shim/trace/call_table.hpp"

namespace cuprofile {

/// A record with its call.
struct Work {
  Work(const Record& its_record, std::uint64_t its_id, Time now)
      : record(its_record), id(its_id), arrived(now) {}

  Record record;
  Call call;                  ///< Empty until it is found.
  bool is_first_row = false;  ///< Of its call.
  bool muted = false;
  std::uint64_t id;
  Time arrived;

  bool has_call() const { return call.kind != CallKind::other; }

  /// CUPTI does not say which launch ran the body of a graph's conditional node.
  bool awaits_call() const { return !has_call() && record.correlation != 0; }
};

/// Joins records to their calls, and puts them in launch order. Both come late and out of order, from every
/// thread's own buffers, so work is held until all that may come before it is there, but only briefly.
class Joiner {
 public:
  struct Input {
    std::vector<Call>& calls;
    std::span<const Record> records;
    Time calls_complete_before;    ///< No call that began earlier is still to come.
    Time records_complete_before;  ///< No record is still to come of a call that returned earlier.
    Time now;
    std::uint64_t now_ns = 0;  ///< The same on the clock of the records.
    bool several_threads = false;
    bool is_last = false;  ///< Nothing is held back.
  };

  /// With the windows of `tracesample`, a record without a call is from just outside one.
  explicit Joiner(bool starts_muted, bool has_windows = false)
      : calls_(starts_muted), has_windows_(has_windows) {}

  /// Passes on the work that is ready, muted work apart.
  void step(const Input& input, const std::function<void(std::span<const Work>)>& take);

  CallTable& calls() { return calls_; }

 private:
  void admit(std::span<const Record> records, const Input& input);
  void attach_call(Work& work, Time now);
  std::size_t count_ready(const Input& input, bool may_give_up);
  std::size_t keep_stream_order(std::size_t ready);

  CallTable calls_;
  bool has_windows_;
  std::vector<Work> held_;  ///< By id, then by start.
};

}  // namespace cuprofile
