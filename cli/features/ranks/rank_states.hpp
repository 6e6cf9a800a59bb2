#pragma once

#include <map>
#include <string>
#include <vector>

#include "cli/features/host/places.hpp"
#include "cli/features/ranks/process_end.hpp"

namespace cuprofile::cli::many_ranks {

/// `RankState::in`, for a kernel or graph that has no name.
inline constexpr std::string_view untraced_work = "work from between two trace windows";

/// What a rank does now, or did when its files end. Those most likely to be the cause of a hang come first.
enum class Doing : std::uint8_t {
  died,
  in_kernel,  ///< One that does not end, and that is not one of communication.
  on_host,
  ended,
  working,
  unknown,  ///< The profiler is paused.
  waiting,  ///< For other ranks.
};

struct RankState {
  std::size_t rank = 0;
  std::size_t log = 0;
  const ProcessEnd* end = nullptr;
  Liveness liveness = Liveness::unknown;
  Doing doing = Doing::unknown;
  std::string in;  ///< The kernel, or the call in which it waits.

  std::uint64_t progress_ns = 0;  ///< By its own clock.
  std::uint64_t still_ns = 0;     ///< How long it is known to have made none since.
  std::uint64_t waited_ns = 0;    ///< In that kernel or call; 0 if its own files do not tell.
  std::uint64_t silent_ns = 0;    ///< How long the files of others go on after its own.
  bool has_surely_died = false;

  const host_stacks::Stack* stack = nullptr;
  HostState host_state = HostState::running;
  host_stacks::Place place;
};

/// The ranks of a job's last run, at one look.
struct RankStates {
  std::vector<RankState> ranks;
  bool is_over = false;
  std::uint64_t least_still_ns = 0;  ///< From when on a wait is worth a word.
};

/// Follows each rank's files. The states point into it, until the next look.
class RankFollower {
 public:
  /// NCCL's operations are left to `find_stuck_operations`. Without ranks if none can be waiting.
  RankStates look(Job& job, const KeptCollectives& kept);

 private:
  void choose_processes(const Job& job, const KeptCollectives& kept, RankStates& states);
  void find_places(const Job& job, RankStates& states);
  ProcessEnd& end_of(const Job& job, std::size_t log);

  std::map<std::pair<std::string, std::uint64_t>, ProcessEnd> ends_;  ///< By first log, and its start.
  host_stacks::CallTree tree_;
};

}  // namespace cuprofile::cli::many_ranks
