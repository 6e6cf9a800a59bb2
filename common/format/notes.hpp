#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/format/side_tables.hpp"
#include "common/format/table_note.hpp"
#include "common/format/tally.hpp"

// The notes file, `<log>.yaml`. docs/log-format.md explains each key.
namespace cuprofile {

inline constexpr int notes_format = 2;

inline std::string notes_path(const std::string& log) { return log + std::string(notes_suffix); }

/// Who writes a log: enough to tell later whether it may be replaced.
struct Owner {
  std::string run_id;
  std::string job;
  unsigned restart = 0;
  std::string host;
  long pid = 0;
  std::uint64_t pid_started = 0;
  std::string program_id;   ///< Shared by a process, its forks and its pool's workers.
  std::string job_id;       ///< The batch job with its array; outside one, the script, launch or program.
  std::string supervisors;  ///< The processes of `cuprofile run` that will report on it, outermost first.
  bool is_remote =
      false;  ///< Outside a batch job, on another host than `mpirun`: its script is out of sight.
};

/// What is the same in all notes of a process.
struct ProcessFacts {
  Owner owner;
  std::string launcher;  ///< Empty without one.
  std::optional<unsigned> rank;
  std::optional<unsigned> world_size;
  std::optional<std::string> profiled_ranks;
  std::vector<std::string> command;
  std::uint64_t started_ns = 0;
  int driver_version = 0;
  std::uint32_t cupti_version = 0;
  std::string cupti_path;
  bool launch_blocking = false;  ///< `CUDA_LAUNCH_BLOCKING` was on when CUDA started.
};

struct CounterNote {
  std::string name;
  std::string source;
  std::string recipe;
  std::optional<std::string> missing;
};

struct UnfinishedLaunch {
  std::string method;
  std::uint64_t seconds = 0;
};

struct BudgetUse {
  double percent = 0;
  double used_percent = 0;
};

struct TraceSample {
  double percent = 0;
  std::uint64_t whole_rows = 0;  ///< The log's first so many rows stand for themselves.
  std::optional<double> scale;   ///< Each later one stands for this many.
};

struct EarlySave {
  std::uint64_t start_ns = 0;
  std::uint64_t duration_ns = 0;
};

struct Notes {
  const ProcessFacts* process = nullptr;
  std::uint64_t updated_ns = 0;
  bool ended_in_order = false;
  unsigned context = 0;
  unsigned device = 0;
  std::string device_name;
  std::string device_uuid;
  std::vector<CounterNote> counters;
  std::vector<std::string> slowing_columns;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::uint64_t counted = 0;
  Tally<Uncounted> uncounted;
  Tally<Lost> lost;
  Tally<Absent> absent;
  bool device_launches = false;
  TableNotes tables;
  std::optional<BudgetUse> budget;
  std::optional<TraceSample> trace_sample;
  std::optional<std::string> cut_off;
  std::optional<std::uint64_t> cut_off_ns;
  std::optional<std::uint64_t> complete_until_ns;  ///< Every row that began before then is in the log.
  std::optional<UnfinishedLaunch> unfinished;
  std::vector<EarlySave> saves;
  std::vector<std::string> messages;
};

std::string format_notes(const Notes& notes);

/// "no_times: 3, queue_full: 12".
std::string describe_losses(const Tally<Lost>& lost);

/// "2026-12-25T11:00:00Z".
std::string format_time(std::uint64_t unix_ns);

/// With two decimals, whatever the locale.
std::string format_percent(double percent);

/// What earlier notes say of their writer. Its texts keep their escapes, as those of `as_noted` do.
struct EarlierOwner {
  Owner noted;
  std::uint64_t updated_ns = 0;
  bool ended_in_order = false;
  std::optional<std::uint64_t> bytes;
  std::string command;
};

/// The value of `command` in the notes.
std::string noted_command(const std::vector<std::string>& command);

/// What `read_earlier_owner` would find in this owner's notes.
Owner as_noted(Owner owner);

/// Nothing if the text is not a notes file.
std::optional<EarlierOwner> read_earlier_owner(std::string_view notes);

}  // namespace cuprofile
