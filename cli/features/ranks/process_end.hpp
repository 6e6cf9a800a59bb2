#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "cli/features/host/call_tree.hpp"
#include "cli/features/ranks/recent_calls.hpp"
#include "cli/reader/log_reader.hpp"

namespace cuprofile::cli::many_ranks {

/// By communicator, the sequence number of one collective.
using KeptCollectives = std::map<std::uint64_t, std::uint64_t>;

/// Where a thread was last, and since when.
struct Stay {
  host_stacks::StackId stack = 0;
  HostState state = HostState::running;
  bool is_awaited = false;
  std::uint64_t since_ns = 0;
  std::uint64_t until_ns = 0;
  /// A thread that polls in one call of MPI has several stacks. With when each was last seen.
  std::map<host_stacks::StackId, std::uint64_t> in_mpi;
  bool was_one_sample = false;
  std::uint64_t in_state_since_ns = 0;  ///< A thread that spins in the driver has several stacks too.
};

/// What the ends of one process's files say. Each look reads only what is new. Times are Unix nanoseconds, by
/// that process's own clock.
class ProcessEnd {
 public:
  void read_tables(const ProcessLogs& logs, const KeptCollectives& kept);
  /// A compressed log has to be unpacked for this, so it is a step of its own.
  void read_last_rows(const ProcessLogs& logs, NameTable& names);

  /// The last time at which it is known to have got on.
  std::uint64_t progress_ns(std::uint64_t least_still_ns) const;
  /// For how long before `now_ns` it is known not to have. Between trace windows, that can be far less.
  std::uint64_t still_ns(std::uint64_t now_ns, std::uint64_t least_still_ns) const;

  /// Under `tracesample`, for how long it has lately stayed in CUDA and launched nothing; else 0.
  std::uint64_t untraced_wait_ns() const;

  /// The thread that an idle GPU would wait for; null without host stacks.
  const Stay* awaited() const;

  std::uint64_t heard_ns = 0;  ///< Its last sign of life.
  bool has_heartbeat = false;  ///< Some file of it goes on while it hangs.
  bool is_paused = false;
  std::uint64_t resumed_ns = 0;
  bool lacks_calls = false;  ///< Its table of collectives was cut off.
  bool is_cut = false;       ///< Any of its files was.
  RecentCalls calls;
  std::map<std::uint64_t, Stay> threads;
  std::uint64_t last_row_ns = 0;
  std::uint64_t longest_recent_row_ns = 0;
  std::uint64_t longest_wait_ns = 0;  ///< Under `tracesample`, of its waits for the GPU that have ended.
  std::unordered_map<host_stacks::StackId, const host_stacks::Stack*> stacks;  ///< Those looked up so far.

 private:
  void read_samples(const LogFile& log);
  void read_coverage(const LogFile& log);
  void add_sample(std::uint64_t thread, const Stay& seen);
  void hear(std::uint64_t ns);
  std::uint64_t& offset_of(const LogFile& log, const SideTable& table);

  std::map<std::pair<std::string, const SideTable*>, std::uint64_t> offsets_;
  std::map<std::string, std::unique_ptr<LogReader>> compressed_logs_;
  bool rows_tell_ = false;              ///< All work has a row with its time.
  std::uint64_t worked_ns_ = 0;         ///< By the side tables.
  std::uint64_t counted_until_ns_ = 0;  ///< Under `tracesample`, until when launches have been counted.
  std::uint64_t fed_ns_ = 0;            ///< When the samples last looked as if the GPU had been given work.
};

}  // namespace cuprofile::cli::many_ranks
