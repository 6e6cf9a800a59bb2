#pragma once

#include <deque>
#include <map>
#include <optional>

#include "shim/trace/call_table.hpp"
#include "shim/trace/record_queue.hpp"

namespace cuprofile {

/// The one owner of what has been launched and has no record yet: which launch has not come back, whether
/// CUPTI has fallen silent, and what is lost in the end. For the writer's thread.
class PendingRecords {
 public:
  explicit PendingRecords(CallTable& calls) : calls_(calls) {}

  /// After the batch's records have been joined. If CUPTI has dropped records, the result is the context that
  /// they most likely belong to.
  Context* update(const RecordBatch& batch);

  /// A row has been written whose call never came.
  void add_record_without_call(const Context& context, const Record& record);

  /// The context's oldest kernel or graph launch that may still be running; null if there is none.
  const Call* oldest_running(const Context& context);

  /// Whether a kernel that was launched after `time` will get no record, although none was reported dropped.
  bool has_missing_since(Time time);

  /// At exit: how many records never came, since the last call. A copy of no bytes or an empty graph rightly
  /// gives none, so copies and graphs count only `after_trouble`.
  std::uint64_t write_off(Context& context, bool after_trouble);

 private:
  struct Balance {
    WorkCount records_without_call;
    std::uint64_t written_off = 0;
  };

  /// Takes one record from a drop that the call's may have been in.
  static bool take_from(std::deque<RecordDrop>& drops, const Call& call);
  void match_drops(Time until);

  CallTable& calls_;
  Time complete_before_;
  std::deque<RecordDrop> drops_;  ///< Those whose calls cannot be told from running ones yet.
  std::map<const Context*, Balance> balances_;
};

}  // namespace cuprofile
