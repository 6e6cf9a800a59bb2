#include "cli/features/ranks/process_end.hpp"

#include <algorithm>

#include "cli/reader/input_error.hpp"
#include "cli/reader/side_table.hpp"

namespace cuprofile::cli::many_ranks {
namespace {

/// A thread that stays in one place has a line a second, so this reaches hours back.
constexpr std::uint64_t last_bytes_of_samples = 1 << 20;
constexpr std::uint64_t last_bytes_of_rows = 1 << 15;
constexpr std::uint64_t last_bytes_of_table = 1 << 12;
constexpr std::size_t most_stacks_in_mpi = 32;
/// A thread without samples for so long has ended.
constexpr std::uint64_t longest_rest_of_a_thread_ns = 3'000'000'000;

std::uint64_t time_since(std::uint64_t then_ns, std::uint64_t now_ns) {
  return now_ns - std::min(now_ns, then_ns);
}

std::uint64_t end_of_line(const SideRow& row) { return row.number("start") + row.number("duration"); }

HostState state_of_line(const SideRow& row) {
  return find_word<HostState>(row.cell("state"), host_state_words).value_or(HostState::running);
}

}  // namespace

std::uint64_t& ProcessEnd::offset_of(const LogFile& log, const SideTable& table) {
  return offsets_[{log.name, &table}];
}

void ProcessEnd::hear(std::uint64_t ns) {
  heard_ns = std::max(heard_ns, ns);
  has_heartbeat = true;
}

void ProcessEnd::read_tables(const ProcessLogs& logs, const KeptCollectives& kept) {
  for (const LogFile* log : logs) {
    if (!log->notes) continue;
    heard_ns = std::max(heard_ns, log->notes->updated_ns);
    worked_ns_ = std::max(worked_ns_, log->notes->started_ns);
    if (const TableNote* note = log->notes->table(collectives_table)) lacks_calls |= note->is_cut;
    is_cut |= !log->notes->cut_off.empty() ||
              std::ranges::any_of(log->notes->tables, [](const auto& table) { return table.second.is_cut; });

    std::uint64_t& of_calls = offset_of(*log, collectives_table);
    of_calls = read_new_collectives(*log, of_calls, [&](const CollectiveLine& line) {
      const auto wanted = kept.find(line.communicator);
      calls.add(line, wanted != kept.end() ? wanted->second : 0);
      if (line.kind != nullptr) hear(line.start_ns + line.duration_ns);
      worked_ns_ = std::max(worked_ns_, line.start_ns);
    });
    std::uint64_t& of_mpi = offset_of(*log, mpi_calls_table);
    of_mpi = read_new_lines(*log, mpi_calls_table, of_mpi, last_bytes_of_table,
                            [&](const SideRow& row) { worked_ns_ = std::max(worked_ns_, end_of_line(row)); });
    std::uint64_t& of_gpu = offset_of(*log, gpu_metrics_table);
    of_gpu = read_new_lines(*log, gpu_metrics_table, of_gpu, last_bytes_of_table,
                            [&](const SideRow& row) { heard_ns = std::max(heard_ns, end_of_line(row)); });
    read_coverage(*log);
    read_samples(*log);
  }
  heard_ns = std::max(heard_ns, worked_ns_);
}

void ProcessEnd::read_coverage(const LogFile& log) {
  std::uint64_t& offset = offset_of(log, coverage_table);
  offset = read_new_lines(log, coverage_table, offset, UINT64_MAX, [&](const SideRow& row) {
    const std::string_view event = row.cell("event");
    heard_ns = std::max(heard_ns, end_of_line(row));
    if (event == coverage_event::pause || event == coverage_event::resume) {
      is_paused = event == coverage_event::pause;
      if (!is_paused) resumed_ns = row.number("start");
      worked_ns_ = std::max(worked_ns_, resumed_ns);
    } else if (event == coverage_event::wait) {
      longest_wait_ns = std::max(longest_wait_ns, row.number("duration"));
      worked_ns_ = std::max(worked_ns_, end_of_line(row));
    } else if (event == coverage_event::launches) {
      counted_until_ns_ = end_of_line(row);
      if (!row.cell("detail").empty()) worked_ns_ = std::max(worked_ns_, counted_until_ns_);
    }
  });
}

void ProcessEnd::read_samples(const LogFile& log) {
  std::uint64_t& offset = offset_of(log, host_samples_table);
  offset = read_new_lines(log, host_samples_table, offset, last_bytes_of_samples, [&](const SideRow& row) {
    add_sample(row.number("thread"), {.stack = row.number("stack"),
                                      .state = state_of_line(row),
                                      .is_awaited = !row.cell("gpus").empty(),
                                      .since_ns = row.number("start"),
                                      .until_ns = end_of_line(row),
                                      .was_one_sample = row.number("samples") == 1});
  });
  // Once the samples are cut off, only these tell. They are replaced whole.
  read_new_lines(log, host_sums_table, 0, UINT64_MAX, [&](const SideRow& row) {
    if (row.cell("kind") != latest_sample) return;
    const Stay seen{row.number("stack"), state_of_line(row), !row.cell("gpu").empty(), row.number("since"),
                    row.number("until")};
    hear(seen.until_ns);
    if (Stay& stay = threads[row.number("thread")]; seen.until_ns > stay.until_ns) stay = seen;
  });
  std::uint64_t newest_ns = 0;
  for (const auto& [thread, stay] : threads) newest_ns = std::max(newest_ns, stay.until_ns);
  std::erase_if(threads, [newest_ns](const auto& thread) {
    return newest_ns - thread.second.until_ns > longest_rest_of_a_thread_ns;
  });
}

void ProcessEnd::add_sample(std::uint64_t thread, const Stay& seen) {
  hear(seen.until_ns);
  Stay& stay = threads[thread];
  const bool is_same = stay.until_ns > 0 && stay.stack == seen.stack && stay.state == seen.state;
  // The shim joins like samples, unless the GPU was given work between them.
  if (is_same && stay.was_one_sample && seen.is_awaited) fed_ns_ = seen.since_ns;
  if (stay.until_ns == 0 || stay.state != seen.state) stay.in_state_since_ns = seen.since_ns;
  stay.was_one_sample = seen.was_one_sample;
  stay.is_awaited = seen.is_awaited;
  stay.until_ns = std::max(stay.until_ns, seen.until_ns);
  // MPI yields its core as it polls, and a thread's time in the kernel has no stack of its own.
  if (stay.state == HostState::mpi && (seen.state == HostState::system || seen.stack == 0)) return;
  if (!is_same && (stay.state != HostState::mpi || seen.state != HostState::mpi)) {
    stay.since_ns = seen.since_ns;
    stay.in_mpi.clear();
  }
  stay.stack = seen.stack;
  stay.state = seen.state;
  if (seen.state != HostState::mpi) return;
  if (stay.in_mpi.size() == most_stacks_in_mpi && !stay.in_mpi.contains(seen.stack)) {
    const auto oldest =
        std::ranges::min_element(stay.in_mpi, {}, [](const auto& entry) { return entry.second; });
    stay.since_ns = oldest->second;
    stay.in_mpi.erase(oldest);
  }
  stay.in_mpi[seen.stack] = seen.until_ns;
}

void ProcessEnd::read_last_rows(const ProcessLogs& logs, NameTable& names) {
  rows_tell_ = true;
  for (const LogFile* log : logs) {
    if (!log->notes) continue;
    rows_tell_ &= !log->notes->is_cut && log->notes->cut_off.empty() && counted_until_ns_ == 0 &&
                  !log->beside(windows_table.suffix);
    try {
      std::unique_ptr<LogReader> rows = std::move(compressed_logs_[log->name]);
      if (rows) {
        rows->resume();
      } else {
        rows = std::make_unique<LogReader>(*log, ReadOptions{.follow = true});
      }
      const bool only_the_end = rows->seekable() && log->size > last_bytes_of_rows;
      if (only_the_end)
        rows = std::make_unique<LogReader>(
            *log, ReadOptions{.begin = log->size - last_bytes_of_rows, .follow = true});
      while (rows->next()) {
        const Record& row = rows->record();
        last_row_ns =
            std::max(last_row_ns, row.value_or(Column::gpustarttimestamp, 0) + row[Column::gputime]);
        if (row[Column::gputime] > longest_recent_row_ns && !names.find(row.method).communicates)
          longest_recent_row_ns = row[Column::gputime];
      }
      rows_tell_ &=
          rows->segment().has(Column::gpustarttimestamp) && (!only_the_end || rows->rows_read() > 0);
      if (!rows->seekable()) compressed_logs_[log->name] = std::move(rows);
    } catch (const InputError&) {
      rows_tell_ = false;
    }
  }
  heard_ns = std::max(heard_ns, last_row_ns);
}

std::uint64_t ProcessEnd::progress_ns(std::uint64_t least_still_ns) const {
  const std::uint64_t known_ns = std::max(worked_ns_, last_row_ns);
  // Samples also part for other reasons, so they count only while nothing better is known.
  const bool is_known = rows_tell_ || time_since(known_ns, counted_until_ns_) >= least_still_ns;
  return is_known || fed_ns_ <= counted_until_ns_ ? known_ns : std::max(known_ns, fed_ns_);
}

std::uint64_t ProcessEnd::still_ns(std::uint64_t now_ns, std::uint64_t least_still_ns) const {
  const std::uint64_t since_ns = progress_ns(least_still_ns);
  if (rows_tell_) return time_since(since_ns, now_ns);
  const Stay* stay = awaited();
  return std::max(time_since(since_ns, counted_until_ns_),
                  stay != nullptr ? time_since(std::max(since_ns, stay->since_ns), stay->until_ns) : 0);
}

std::uint64_t ProcessEnd::untraced_wait_ns() const {
  const Stay* stay = awaited();
  if (stay == nullptr || stay->state != HostState::cuda) return 0;
  const std::uint64_t since_ns = stay->in_state_since_ns > 0 ? stay->in_state_since_ns : stay->since_ns;
  return time_since(std::max({since_ns, worked_ns_, last_row_ns}),
                    std::min(counted_until_ns_, stay->until_ns));
}

const Stay* ProcessEnd::awaited() const {
  const auto found = std::ranges::max_element(threads, {}, [](const auto& thread) {
    return std::pair(thread.second.is_awaited, thread.second.until_ns);
  });
  return found != threads.end() ? &found->second : nullptr;
}

}  // namespace cuprofile::cli::many_ranks
