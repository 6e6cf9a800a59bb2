#pragma once

#include <map>
#include <vector>

#include "shim/trace/call.hpp"

namespace cuprofile {

/// The calls that may still get records, by correlation id.
class CallTable {
 public:
  struct Entry {
    Entry(std::uint64_t its_id, Call&& its_call) : id(its_id), call(std::move(its_call)) {}

    std::uint64_t id;
    Call call;
    bool answered = false;
    bool has_row = false;
    Time last_answer;
  };

  explicit CallTable(bool starts_muted) : muted_before_toggles_(starts_muted) {}

  /// CUPTI's ids wrap around after some hours of fast launching; these do not.
  std::uint64_t id_of(std::uint32_t correlation);

  /// Takes the calls' contents.
  void add(std::vector<Call>& calls);

  /// Notes that a record of this call has come. Null if the call is not here. Valid until the table changes.
  Entry* answer(std::uint64_t id, Time now);

  /// When the oldest call began that rows must wait for; `Time::max()` if there is none.
  Time awaited_since();

  /// Rows no longer wait for the calls up to this one.
  void stop_awaiting(std::uint64_t id) { given_up_ = std::max(given_up_, id); }

  /// Brings what contexts are owed up to date, and forgets calls that can get no more records.
  void settle(Time now);

  /// At exit: lets go of their NVTX ranges, which are written only then.
  void release_ranges();

  /// For records without a call: whether profiling was stopped at that point.
  bool was_muted(std::uint64_t id) const;

  /// The context's oldest launch without a record; null if there is none.
  const Call* oldest_unanswered(const Context& context) const;

 private:
  Entry* find(std::uint64_t id);

  OwedChanges owed_;
  std::uint64_t newest_id_ = 0;
  std::uint64_t newest_answered_ = 0;
  std::uint64_t given_up_ = 0;

  /// In order. Records nearly always come in that order too, so most calls never leave this one.
  std::vector<Entry> recent_;
  std::size_t passed_ = 0;  ///< So many at its front are done with, and go at the next `settle`.
  std::size_t last_found_ = 0;
  std::map<std::uint64_t, Entry> overdue_;
  std::map<std::uint64_t, Entry> answered_;  ///< Graphs and copies, which can give further records.

  std::map<std::uint64_t, bool> muted_from_;
  bool muted_before_toggles_;
};

}  // namespace cuprofile
