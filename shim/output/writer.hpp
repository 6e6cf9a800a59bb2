#pragma once

#include <atomic>
#include <map>

#include "shim/output/host_files.hpp"
#include "shim/output/log_files.hpp"
#include "shim/trace/call_queue.hpp"
#include "shim/trace/joiner.hpp"
#include "shim/trace/record_queue.hpp"

namespace cuprofile {

/// Takes what the queues hold and brings it to disk. All of the shim's file work is here, on one thread.
class Writer {
 public:
  /// What the rest of the profiler knows, for the notes.
  struct Status {
    bool cupti_holds_records = false;
    std::optional<std::string> cut_off;
    Duration counting_time{};
  };

  Writer(const Run& run, Contexts& contexts, CallQueue& calls, RecordQueue& records);

  void pass(const Status& status);

  /// At exit, before unfinished records are given up: from now on the notes name what is unfinished now.
  void name_unfinished_for_good();

  /// Writes all that is left, and notes that say so. More passes can follow, for static destructors'
  /// launches.
  void finish(const Status& status);

  /// For any thread.
  std::uint64_t rows_written() const { return rows_written_; }

 private:
  struct Suspect {
    Time call_start;
    Time since;
  };

  void take_in(Time now, bool last);
  void write_host_files();
  void count_dropped(std::uint64_t count);
  void look_for_unfinished(Time now, Duration after);
  void look_for_silence(const Status& status, Time now, bool last);
  void write_off_owed(bool after_trouble);
  void report_budget(const Status& status, Time now, bool last);
  void bring_to_disk(const Status& status, Time now, bool last);

  const Run& run_;
  CallQueue& call_queue_;
  RecordQueue& record_queue_;
  Joiner joiner_;
  LogFiles book_;
  std::optional<HostFile> api_file_;
  std::optional<HostFile> nvtx_file_;

  std::vector<Call> calls_;
  RecordQueue::Batch batch_;
  std::uint64_t dropped_by_cupti_ = 0;
  std::uint64_t dropped_api_records_ = 0;
  std::atomic<std::uint64_t> rows_written_{0};

  std::map<const Context*, Suspect> suspects_;
  bool unfinished_is_final_ = false;
  std::uint64_t last_record_ns_;
  std::optional<Time> silent_since_;
  std::optional<std::string> silence_;
  bool overrun_said_ = false;
};

}  // namespace cuprofile
