#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/format/side_tables.hpp"
#include "common/format/table_note.hpp"
#include "common/runs/run_rule.hpp"

namespace cuprofile::cli {

/// Under `tracesample`, each row after the first `whole_rows` stands for `scale` rows.
struct TraceSample {
  std::uint64_t whole_rows = 0;
  double scale = 1;
};

/// What readers use of `<log>.yaml`; docs/log-format.md describes the keys.
struct Notes {
  std::string run_id;
  std::string program_id;
  std::string job_id;
  std::string supervisors;
  std::string launcher;
  std::string job;
  unsigned restart = 0;
  std::string started;
  std::uint64_t started_ns = 0;
  std::uint64_t updated_ns = 0;
  std::optional<bool> ended_in_order;
  std::optional<unsigned> rank;
  std::optional<unsigned> world_size;
  std::string profiled_ranks;
  std::string host;
  std::uint64_t pid = 0;
  std::uint64_t pid_started = 0;
  std::vector<std::string> command;
  std::string device_uuid;
  std::map<std::string, std::string> missing_counters;  ///< With the reason.
  std::optional<std::vector<std::string>> slowing_columns;
  std::optional<std::uint64_t> rows;
  std::map<std::string, std::uint64_t> uncounted;  ///< Launches, by reason.
  std::map<std::string, std::uint64_t> lost;       ///< Records, by reason.
  TableNotes tables;
  bool device_launches = false;
  bool launch_blocking = false;
  bool has_only_first_window = false;  ///< Of `tracesample`, and that has closed.
  double budget_percent = 0;           ///< 0 without `counterbudget`.
  double budget_used_percent = 0;
  std::optional<TraceSample> trace_sample;
  std::optional<double> trace_sample_percent;
  std::string cut_off;
  std::optional<std::uint64_t> cut_off_ns;
  bool is_cut = false;  ///< The log lacks its end, or may. Notes of format 1 do not say from when.
  std::map<std::uint64_t, std::uint64_t> saves;    ///< When the job waited for the writer, and for how long.
  std::optional<std::uint64_t> complete_until_ns;  ///< Every row that began before then is in the log.
  std::string unfinished_method;

  /// Null if the notes say nothing of it.
  const TableNote* table(const SideTable& which) const {
    const auto found = tables.find(&which);
    return found != tables.end() ? &found->second : nullptr;
  }
};

/// Whether rows that the notes count as lost for this reason are in the table of sums.
inline bool is_kept_in_sums(std::string_view reason) {
  return reason == "size_limit" || reason == "write_failed";
}

/// Throws `InputError` if the file holds no notes of a format that is known.
Notes read_notes(const std::filesystem::path& path);

Owner owner_of(const Notes& notes);

Liveness liveness_of(const Notes& notes);

}  // namespace cuprofile::cli
