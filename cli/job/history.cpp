#include "cli/job/history.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "cli/reader/input_error.hpp"
#include "cli/reader/log_reader.hpp"
#include "cli/reader/side_table.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using State = Coverage::State;

constexpr std::int64_t earliest_time = Coverage::all_time.start;
constexpr std::int64_t latest_time = Coverage::all_time.end;

/// For a loss at the end, where only the last row tells from when.
constexpr std::int64_t at_the_very_end = latest_time - 1;

constexpr std::string_view why_ended_early = "the process ended early, or is still running";
constexpr std::string_view why_cut_off = "a file lacks its end";
constexpr std::string_view why_no_windows =
    "only windows were traced, and no table beside the log says which";

void lose_from(std::int64_t time, std::string_view why, Coverage& coverage) {
  coverage.set({{time, latest_time}, State::lost, unsampled, why});
}

Interval interval_in(const SideRow& row, std::uint64_t origin_ns) {
  // A damaged line must not make differences of times overflow.
  const auto within = [](std::int64_t time) { return std::clamp(time, earliest_time, latest_time); };
  const std::int64_t start = within(static_cast<std::int64_t>(row.number("start") - origin_ns));
  return {start, within(start + static_cast<std::int64_t>(row.number("duration")))};
}

std::vector<Interval> saves_in(const Notes& notes, std::uint64_t origin_ns) {
  constexpr std::uint64_t longest_ns = 1'000'000'000;
  std::vector<Interval> saves;
  for (const auto& [start_ns, duration_ns] : notes.saves) {
    const std::int64_t start =
        std::clamp(static_cast<std::int64_t>(start_ns - origin_ns), earliest_time, latest_time);
    saves.push_back({start, start + static_cast<std::int64_t>(std::min(duration_ns, longest_ns))});
  }
  return saves;
}

bool says_it_is_sampled(const LogFile& log) {
  if (log.notes) return log.notes->trace_sample || log.notes->has_only_first_window;
  return LogReader(log, {.preview = true}).segment().trace_sample_percent.has_value();
}

struct TableEnd {
  std::uint64_t lines = 0;
  std::optional<std::uint64_t> last_start_ns;
};

TableEnd end_of_table(const LogFile& log, const SideTable& table) {
  TableEnd end;
  const auto path = log.beside(table.suffix);
  if (!path) return end;
  std::string last;
  try {
    LineReader lines(open_text(*path), path->string());
    for (Line line; lines.next(line) && line.terminated; end.lines = lines.number() - 1)
      last = line.text.substr(0, line.text.find(','));
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the table's reader says so.
  }
  if (table.columns.starts_with("start,")) end.last_start_ns = parse_number<std::uint64_t>(last);
  return end;
}

}  // namespace

std::uint64_t lost_rows(const LogFile& log) {
  if (!log.notes) return 0;
  std::uint64_t rows = 0;
  for (const auto& [reason, count] : log.notes->lost) rows += is_kept_in_sums(reason) ? 0 : count;
  return rows;
}

History::History(const ProcessLogs& logs, std::uint64_t origin_ns, Warnings& warnings)
    : origin_ns_(origin_ns) {
  for (const LogFile* log : logs) {
    ended_early_ |= log->notes && !log->notes->ended_in_order.value_or(true);
    if (log->notes && log->notes->saves.size() > saves.size()) saves = saves_in(*log->notes, origin_ns);
    read_events(*log, warnings);
    if (!counts_launches) read_closed_windows(*log, warnings);
  }
  const bool knows_windows = counts_launches || last_close_ns_;
  if (!knows_windows &&
      std::ranges::any_of(logs, [](const LogFile* log) { return says_it_is_sampled(*log); }))
    lose_from(earliest_time, why_no_windows, windows_);
}

void History::add_window(Interval during, bool is_sample) {
  // The first window reaches back as far as any clock may.
  if (!last_close_ns_) during.start = earliest_time;
  windows_.set({{last_close_ns_.value_or(during.start), during.start},
                State::untraced,
                unsampled,
                "between the windows of tracesample"});
  const auto group = static_cast<WindowGroup>(is_sample ? 1 + samples_++ % last_window_group : unsampled);
  windows_.set({during, State::complete, group});
  last_close_ns_ = during.end;
}

void History::end_windows(std::int64_t known_until_ns, bool has_ended) {
  known_until_ns = std::max(known_until_ns, last_close_ns_.value_or(known_until_ns));
  add_window({known_until_ns, known_until_ns}, false);
  if (!has_ended) lose_from(known_until_ns, why_ended_early, windows_);
}

void History::read_events(const LogFile& log, Warnings& warnings) {
  std::optional<std::int64_t> open_since;
  bool is_sample = false;
  bool has_windows = false;
  bool has_ended = false;
  std::int64_t known_until = earliest_time;
  std::int64_t worked_until = earliest_time;
  read_side_table(log, coverage_table, warnings, [&](const SideRow& row) {
    const std::string_view event = row.cell("event");
    const Interval during = interval_in(row, origin_ns_);
    const bool is_paused = !pauses_.empty() && pauses_.back().end == latest_time;
    if (event == coverage_event::pause && !is_paused) {
      pauses_.push_back({during.start, latest_time});
    } else if (event == coverage_event::resume && is_paused) {
      pauses_.back().end = during.start;
    } else if (event == coverage_event::whole || event == coverage_event::sample ||
               event == coverage_event::close) {
      if (open_since) add_window({*open_since, during.start}, is_sample);
      open_since = event == coverage_event::close ? std::nullopt : std::optional(during.start);
      is_sample = event == coverage_event::sample;
      has_windows = true;
    } else if (event == coverage_event::launches) {
      known_until = during.end;
      if (!row.cell("detail").empty()) worked_until = during.end;
    } else if (event == coverage_event::quiet) {
      quiet.push_back(during);
      if (during.end >= worked_until) worked_until = during.start;
    } else if (event == coverage_event::wait) {
      waits.push_back(during);
      worked_until = std::max(worked_until, during.end);
    } else if (event == coverage_event::end) {
      has_ended = true;
      known_until = during.end;
    }
  });
  if (!has_windows) return;
  counts_launches = true;
  ended_early_ |= !has_ended;
  if (open_since) {
    // Without an end, the rows go on for some time after the last count.
    add_window({*open_since, std::max(*open_since, known_until)}, is_sample);
  } else {
    // Nothing is left to stand for once the last work has ended.
    end_windows(has_ended ? std::min(known_until, worked_until + static_cast<std::int64_t>(host_error_ns))
                          : known_until,
                has_ended);
  }
  for (const Interval& silence : quiet) windows_.note_silence(silence);
  if (windows_.has_windows()) work_end_ns = worked_until;
}

void History::read_closed_windows(const LogFile& log, Warnings& warnings) {
  std::optional<std::int64_t> first_end;
  double later_ns = 0;
  read_side_table(log, windows_table, warnings, [&](const SideRow& row) {
    const Interval window = interval_in(row, origin_ns_);
    if (window.start < last_close_ns_) return;
    later_ns += first_end ? static_cast<double>(window.length()) : 0;
    add_window(window, first_end.has_value());
    first_end = first_end.value_or(window.end);
  });
  if (!first_end) return;
  // Only the notes tell how long the run went on after its last window.
  const std::optional<Notes>& notes = log.notes;
  const bool has_ended = notes && notes->ended_in_order.value_or(false);
  std::int64_t end_ns = earliest_time;
  if (has_ended && notes->trace_sample) {
    constexpr double longest_run_ns = 1e17;
    end_ns = *first_end +
             static_cast<std::int64_t>(std::min(later_ns * notes->trace_sample->scale, longest_run_ns));
  } else if (notes && notes->updated_ns > 0 && (!has_ended || notes->has_only_first_window)) {
    end_ns = from_origin(notes->updated_ns);
  }
  end_windows(end_ns, has_ended);
  if (windows_.has_windows()) work_end_ns = last_close_ns_;
}

Coverage History::with_holes(bool in_pauses, bool between_windows) const {
  Coverage coverage = between_windows ? windows_ : Coverage();
  if (ended_early_ && coverage.loss().empty()) lose_from(at_the_very_end, why_ended_early, coverage);
  if (!in_pauses) return coverage;
  for (const Interval& pause : pauses_)
    coverage.set({pause, State::left_out, unsampled, "paused by the program"});
  return coverage;
}

Coverage History::of_rows(const LogFile& log) const {
  Coverage coverage = of_rows();
  if (log.notes && log.notes->is_cut) {
    const std::optional<std::uint64_t> until_ns = log.notes->complete_until_ns;
    lose_from(until_ns ? from_origin(*until_ns) : at_the_very_end, why_cut_off, coverage);
  }
  if (lost_rows(log) > 0) coverage.lose_somewhere(why_lost_rows);
  return coverage;
}

Coverage History::of_table(const LogFile& log, const SideTable& table, bool in_windows) const {
  Coverage coverage = with_holes(table.in_pause == SideTable::Hole::empty,
                                 in_windows || table.between_windows == SideTable::Hole::empty);
  if (contains(table.columns, "gputime") && &table != &sums_table && lost_rows(log) > 0)
    coverage.lose_somewhere(why_lost_rows);
  const TableNote* note = log.notes ? log.notes->table(table) : nullptr;
  if (note == nullptr) return coverage;
  if (note->lost > 0 && !note->is_cut) coverage.lose_somewhere("a table has lost lines");
  if (note->complete_until_ns) {
    lose_from(from_origin(*note->complete_until_ns),
              ended_early_ && &table == &sums_table ? why_ended_early : why_cut_off, coverage);
  } else if (const TableEnd end = end_of_table(log, table); note->is_cut || end.lines < note->lines) {
    lose_from(end.last_start_ns ? from_origin(*end.last_start_ns) : at_the_very_end, why_cut_off, coverage);
  }
  return coverage;
}

void for_each_launch_count(const ProcessLogs& logs, std::uint64_t origin_ns,
                           const std::function<void(const LaunchCount&)>& take) {
  for (const LogFile* log : logs) {
    std::map<std::string, std::string, std::less<>> methods;  // By number.
    Warnings said_before;
    read_side_table(*log, coverage_table, said_before, [&](const SideRow& row) {
      const std::string_view event = row.cell("event");
      const std::string_view detail = row.cell("detail");
      if (const std::size_t colon = detail.find(':'); event == coverage_event::kernel && colon != detail.npos)
        methods.emplace(detail.substr(0, colon), detail.substr(colon + 1));
      if (event != coverage_event::launches || detail.empty()) return;
      LaunchCount count{interval_in(row, origin_ns), static_cast<unsigned>(row.number("device"))};
      for (const std::string_view entry : split(detail, " ")) {
        const std::vector<std::string_view> parts = split(entry, ":");
        if (parts.size() != 3) continue;
        const auto method = methods.find(parts[0]);
        count.of = parts[0] == coverage_event::graph_launches ? LaunchCount::Of::graphs
                   : parts[0] == coverage_event::copy_calls   ? LaunchCount::Of::copies
                                                              : LaunchCount::Of::kernel;
        count.method = method != methods.end() ? std::string_view(method->second) : "(unnamed)";
        count.untraced = parse_number<std::uint64_t>(parts[1]).value_or(0);
        count.traced = parse_number<std::uint64_t>(parts[2]).value_or(0);
        take(count);
      }
    });
  }
}

}  // namespace cuprofile::cli
