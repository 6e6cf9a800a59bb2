#include "cli/features/ranks/rank_states.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "cli/features/ranks/words.hpp"
#include "cli/reader/parallel.hpp"
#include "common/support/clock.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::many_ranks {
namespace {

/// In a job that goes on, a shorter wait can be a slow step.
constexpr std::uint64_t shortest_hang_ns = 15'000'000'000;
/// Of a rank that hangs, NCCL's table says nothing for the first 5 s.
constexpr std::uint64_t shortest_silence_of_the_dead_ns = 8'000'000'000;

const Notes& notes_of(const Job& job, std::size_t log) {
  static const Notes none;
  const std::optional<Notes>& notes = job.logs[log].notes;
  return notes ? *notes : none;
}

std::uint64_t length_between(std::uint64_t start_ns, std::uint64_t end_ns) {
  return end_ns - std::min(start_ns, end_ns);
}

bool may_be_waiting(const Job& job, const RankState& state) {
  const auto stays = [](const auto& thread) {
    return length_between(thread.second.since_ns, thread.second.until_ns) >= shortest_standstill_ns;
  };
  const auto has_unfinished = [](const LogFile* log) {
    return log->notes && !log->notes->unfinished_method.empty();
  };
  return !state.end->calls.communicators.empty() || state.end->untraced_wait_ns() >= shortest_standstill_ns ||
         std::ranges::any_of(state.end->threads, stays) ||
         std::ranges::any_of(job.logs_of_process(state.log), has_unfinished);
}

/// By how much each rank's clock is ahead. A collective ends on all its ranks at once, and links their
/// clocks. Clocks that nothing links are taken to agree.
std::vector<std::int64_t> clock_offsets(const std::vector<RankState>& ranks) {
  std::map<std::uint64_t, std::vector<std::pair<std::size_t, const Channel*>>> communicators;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    for (const auto& [id, member] : ranks[i].end->calls.communicators) {
      if (const Channel* channel = member.find({Channel::Way::among_all, 0}))
        communicators[id].emplace_back(i, channel);
    }
  }
  std::vector<std::optional<std::int64_t>> offsets(ranks.size());
  for (bool has_linked = true; std::exchange(has_linked, false);) {
    const bool is_first = std::ranges::none_of(offsets, [](auto offset) { return offset.has_value(); });
    for (const auto& [id, members] : communicators) {
      std::uint64_t sequence = UINT64_MAX;
      for (const auto& [i, channel] : members) sequence = std::min(sequence, channel->last_done);
      std::map<std::size_t, std::int64_t> ends;
      for (const auto& [i, channel] : members) {
        if (const NcclCall* call = channel->find(sequence); call != nullptr && call->gputime_ns > 0)
          ends[i] = static_cast<std::int64_t>(call->kernel_start_ns + call->gputime_ns);
      }
      auto known =
          std::ranges::find_if(ends, [&](const auto& end) { return offsets[end.first].has_value(); });
      if (known == ends.end() && is_first && !has_linked) known = ends.begin();
      if (known == ends.end()) continue;
      const std::int64_t moment_ns = known->second - offsets[known->first].value_or(0);
      for (const auto& [i, end_ns] : ends) {
        has_linked |= !offsets[i];
        offsets[i] = offsets[i].value_or(end_ns - moment_ns);
      }
    }
  }
  std::vector<std::int64_t> all(ranks.size());
  std::ranges::transform(offsets, all.begin(), [](auto offset) { return offset.value_or(0); });
  return all;
}

/// Tells who has ended or died, who works, and for how long the others have not.
void judge_progress(const Job& job, RankStates& states) {
  const std::vector<std::int64_t> offsets = clock_offsets(states.ranks);
  const auto on_one_clock = [&](std::size_t i) {
    return states.ranks[i].end->heard_ns - static_cast<std::uint64_t>(offsets[i]);
  };
  std::uint64_t latest_ns = 0;
  std::map<std::string_view, std::uint64_t> latest_on_host;
  for (std::size_t i = 0; i < states.ranks.size(); ++i) {
    latest_ns = std::max(latest_ns, on_one_clock(i));
    std::uint64_t& on_host = latest_on_host[notes_of(job, states.ranks[i].log).host];
    on_host = std::max(on_host, states.ranks[i].end->heard_ns);
  }
  const std::uint64_t least_ns = states.least_still_ns;
  const std::uint64_t least_silent_ns = std::max(least_ns, shortest_silence_of_the_dead_ns);
  const bool some_run_here = std::ranges::any_of(
      states.ranks, [](const RankState& state) { return state.liveness == Liveness::running; });
  for (std::size_t i = 0; i < states.ranks.size(); ++i) {
    RankState& state = states.ranks[i];
    const ProcessEnd& end = *state.end;
    const bool runs = state.liveness == Liveness::running;
    const std::uint64_t on_host_ns = latest_on_host[notes_of(job, state.log).host];
    const std::uint64_t now_ns = runs && end.threads.empty() ? unix_ns()
                                 : end.has_heartbeat         ? end.heard_ns
                                                             : on_host_ns;
    state.progress_ns = end.progress_ns(least_ns);
    state.still_ns = end.still_ns(now_ns, least_ns);
    state.silent_ns = runs ? length_between(now_ns, unix_ns()) : latest_ns - on_one_clock(i);
    const bool has_worked = length_between(state.progress_ns, now_ns) < least_ns;
    const bool would_be_heard = end.has_heartbeat && !end.is_paused && !end.is_cut;
    state.has_surely_died =
        (state.liveness == Liveness::killed && some_run_here) ||
        (is_over(state.liveness) && would_be_heard && on_host_ns - end.heard_ns >= least_silent_ns);
    if (state.liveness == Liveness::ended) {
      state.doing = Doing::ended;
    } else if (state.has_surely_died ? !end.has_heartbeat || state.silent_ns > state.still_ns
                                     : has_worked && would_be_heard && state.silent_ns >= least_silent_ns) {
      // One that had stood still for longer than it has been gone is told by where it stood.
      state.doing = Doing::died;
    } else {
      state.doing = end.is_paused ? Doing::unknown : has_worked ? Doing::working : Doing::on_host;
    }
    if (end.has_heartbeat && (state.doing == Doing::died || state.doing == Doing::ended))
      state.still_ns += state.silent_ns;
  }
}

void find_unfinished_kernel(Job& job, RankState& state, std::uint64_t least_ns) {
  const ProcessEnd& end = *state.end;
  if (state.doing != Doing::on_host || state.still_ns < least_ns) return;
  for (const LogFile* log : job.logs_of_process(state.log)) {
    // Notes are rewritten late, so a row that is newer may be that of the kernel which they name.
    if (!log->notes || log->notes->unfinished_method.empty() || log->notes->updated_ns < end.last_row_ns)
      continue;
    const Name& name = job.names.find(log->notes->unfinished_method);
    const bool is_graph = name.method == "graph";
    const bool waits =
        name.communicates || (is_graph && std::ranges::any_of(end.calls.communicators, [](const auto& entry) {
                                return entry.second.has_graphs;
                              }));
    if (!waits && state.still_ns < 2 * end.longest_recent_row_ns) {
      state.doing = Doing::working;
      return;
    }
    state.doing = waits ? Doing::waiting : Doing::in_kernel;
    state.in = !is_graph ? kernel_in_sentence(name.text) : waits ? "a graph with collectives" : "a graph";
    if (state.liveness == Liveness::running || length_between(state.progress_ns, end.heard_ns) >= least_ns)
      state.waited_ns = state.still_ns;
  }
}

/// The driver can also be long at work by itself, as when it compiles PTX. Without its frames, the thread is
/// in one of the calls that the shim watches, which all may wait.
bool may_wait_for_gpu(const host_stacks::Stack* stack) {
  constexpr std::string_view waiting_calls[] = {"Synchronize", "Memcpy", "Launch", "MemFree"};
  for (; stack != nullptr; stack = stack->caller) {
    const host_stacks::Frame& frame = *stack->frame;
    if (!host_stacks::file_name_of(frame.binary).starts_with("libcuda.so")) continue;
    return frame.function.empty() || std::ranges::any_of(waiting_calls, [&](std::string_view call) {
             return contains(frame.function, call);
           });
  }
  return true;
}

/// Work from between the windows has no record to wait for, so only the thread that waits for it tells. With
/// NCCL, that work may itself be waiting for another rank.
void find_untraced_work(RankState& state, std::uint64_t least_ns) {
  const ProcessEnd& end = *state.end;
  const std::uint64_t waited_ns = end.untraced_wait_ns();
  if (state.doing != Doing::on_host || !end.calls.communicators.empty() || waited_ns < least_ns ||
      !may_wait_for_gpu(state.stack))
    return;
  state.doing = waited_ns < 2 * std::max(end.longest_wait_ns, end.longest_recent_row_ns) ? Doing::working
                                                                                         : Doing::in_kernel;
  state.in = untraced_work;
  state.waited_ns = waited_ns;
}

void find_exchange(RankState& state, std::uint64_t least_ns) {
  if (state.doing != Doing::on_host) return;
  const ProcessEnd& end = *state.end;
  for (const auto& [thread, stay] : end.threads) {
    const host_stacks::Stack* stack = end.stacks.at(stay.stack);
    const std::string call = exchange_in(stack, stay.state);
    std::uint64_t since_ns = std::max(stay.since_ns, state.progress_ns);
    for (const auto& [id, seen_ns] : stay.in_mpi) {
      const host_stacks::Stack* other = end.stacks.at(id);
      if (other != nullptr && stack != nullptr && other->caller != stack->caller)
        since_ns = std::max(since_ns, seen_ns);
    }
    if (call.empty()) continue;
    // It goes from one exchange to the next, or has only just come.
    state.doing = Doing::working;
    if (length_between(since_ns, stay.until_ns) < least_ns) continue;
    state.doing = Doing::waiting;
    state.in = call;
    state.waited_ns = stay.until_ns - since_ns;
    return;
  }
}

}  // namespace

ProcessEnd& RankFollower::end_of(const Job& job, std::size_t log) {
  return ends_.at({job.logs[log].name, notes_of(job, log).started_ns});
}

// A rank can have several processes, such as those that load its data.
void RankFollower::choose_processes(const Job& job, const KeptCollectives& kept, RankStates& states) {
  const std::size_t last_run = std::ranges::max_element(job.logs, {}, &LogFile::run)->run;
  std::vector<std::size_t> first_logs;
  auto earlier = std::exchange(ends_, {});
  for (const std::vector<std::size_t>& logs : job.processes) {
    const LogFile& log = job.logs[logs.front()];
    if (log.run != last_run || !log.notes) continue;
    first_logs.push_back(logs.front());
    const std::pair key(log.name, log.notes->started_ns);
    ends_[key] = std::move(earlier[key]);
  }
  parallel_for(first_logs.size(), 0, [&](std::size_t i) {
    end_of(job, first_logs[i]).read_tables(job.logs_of_process(first_logs[i]), kept);
  });
  const auto weight = [&](std::size_t log) {
    return std::tuple(!end_of(job, log).calls.communicators.empty(),
                      !notes_of(job, log).ended_in_order.value_or(false), job.logs[log].size);
  };
  std::map<std::size_t, std::size_t> log_of_rank;
  for (const std::size_t log : first_logs) {
    std::size_t& chosen = log_of_rank.try_emplace(job.rank_of_log[log], log).first->second;
    if (weight(log) > weight(chosen)) chosen = log;
  }
  states.ranks.reserve(log_of_rank.size());
  for (const auto& [rank, log] : log_of_rank)
    states.ranks.push_back({rank, log, &end_of(job, log), liveness_of(notes_of(job, log))});
}

void RankFollower::find_places(const Job& job, RankStates& states) {
  parallel_for(states.ranks.size(), 0, [&](std::size_t i) {
    const std::size_t log = states.ranks[i].log;
    ProcessEnd& end = end_of(job, log);
    std::set<host_stacks::StackId> wanted;
    for (const auto& [thread, stay] : end.threads) {
      wanted.insert(stay.stack);
      for (const auto& [stack, seen_ns] : stay.in_mpi) wanted.insert(stack);
    }
    // A stack is written just after its first sample.
    std::erase_if(wanted, [&](host_stacks::StackId id) { return end.stacks[id] != nullptr || id == 0; });
    if (wanted.empty()) return;
    Warnings said_by_the_report;
    for (const auto& [id, stack] : tree_.add(job.logs[log], wanted, said_by_the_report))
      end.stacks[id] = stack;
  });
  const host_stacks::Places places(tree_);
  for (RankState& state : states.ranks) {
    const Stay* stay = state.end->awaited();
    // The last seconds of a process that was killed are not in its files.
    if (stay == nullptr || is_among(state.doing, std::array{Doing::died, Doing::ended, Doing::unknown}))
      continue;
    state.stack = state.end->stacks.at(stay->stack);
    state.host_state = stay->state;
    state.place = places.of(state.stack);
  }
}

RankStates RankFollower::look(Job& job, const KeptCollectives& kept) {
  RankStates states;
  choose_processes(job, kept, states);
  if (std::ranges::none_of(states.ranks, [&](const RankState& state) { return may_be_waiting(job, state); }))
    return {};
  parallel_for(states.ranks.size(), 0, [&](std::size_t i) {
    const std::size_t log = states.ranks[i].log;
    end_of(job, log).read_last_rows(job.logs_of_process(log), job.names);
  });
  states.is_over = std::ranges::all_of(states.ranks, is_over, &RankState::liveness);
  states.least_still_ns = states.is_over ? shortest_standstill_ns : shortest_hang_ns;
  judge_progress(job, states);
  // Names cost more than all the rest, and a job in which all work needs none.
  if (std::ranges::all_of(states.ranks, [](const RankState& state) { return state.doing == Doing::working; }))
    return states;
  find_places(job, states);
  for (RankState& state : states.ranks) {
    find_unfinished_kernel(job, state, states.least_still_ns);
    find_untraced_work(state, states.least_still_ns);
    find_exchange(state, states.least_still_ns);
  }
  return states;
}

}  // namespace cuprofile::cli::many_ranks
