#include "cli/reader/notes.hpp"

#include <yaml-cpp/yaml.h>

#include "cli/reader/input_error.hpp"
#include "cli/reader/line_reader.hpp"
#include "common/format/notes.hpp"
#include "common/format/secrets.hpp"
#include "common/support/process.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

std::string text_of(const std::filesystem::path& path) {
  LineReader lines(open_text(path), path.string());
  std::string text;
  for (Line line; lines.next(line);) {
    text.append(line.text).push_back('\n');
    if (text.size() > 4 * longest_line) throw InputError(path.string() + ": too long for a log's notes");
  }
  return text;
}

/// Leaves `value` alone where the key is absent or null.
template <class Value>
void take(const YAML::Node& map, const char* key, Value& value) {
  if (!map || !map.IsMap()) return;
  if (const YAML::Node node = map[key]; node && !node.IsNull()) value = node.as<Value>();
}

template <class Value>
void take(const YAML::Node& map, const char* key, std::optional<Value>& value) {
  if (!map || !map.IsMap()) return;
  if (const YAML::Node node = map[key]; node && !node.IsNull()) value = node.as<Value>();
}

void take_table(const YAML::Node& entry, TableNote& note) {
  take(entry, "lines", note.lines);
  take(entry, "lost", note.lost);
  take(entry, "complete_until_ns", note.complete_until_ns);
  note.is_cut = note.is_cut || note.complete_until_ns;
  take(entry, "sources", note.sources);
  take(entry, "missing", note.missing);
  take(entry, "gaps", note.gaps);
}

TableNotes tables_of_format_2(const YAML::Node& entries) {
  TableNotes tables;
  if (!entries || !entries.IsMap()) return tables;
  for (const SideTable* table : side_tables) {
    if (const YAML::Node entry = entries[std::string(table->name)]) take_table(entry, tables[table]);
  }
  return tables;
}

/// It has a key for each table's lost lines, wanted or not, and one for each sampler.
TableNotes tables_of_format_1(const YAML::Node& root) {
  TableNotes tables;
  for (const SideTable* table : side_tables) {
    std::uint64_t lost = 0;
    take(root, concat("lost_", table->name).c_str(), lost);
    if (lost > 0) tables[table] = {.lost = lost, .is_cut = true};
  }
  for (const auto& [key, table] : {std::pair{"gpu_metrics", &gpu_metrics_table}, {"stalls", &stalls_table}}) {
    if (const YAML::Node sampler = root[key]) take_table(sampler, tables[table]);
  }
  return tables;
}

Notes notes_in(const YAML::Node& root, int format) {
  Notes notes;
  take(root, "run_id", notes.run_id);
  take(root, "program_id", notes.program_id);
  take(root, "job_id", notes.job_id);
  take(root, "supervisors", notes.supervisors);
  take(root, "launcher", notes.launcher);
  take(root, "job", notes.job);
  take(root, "restart", notes.restart);
  take(root, "updated_ns", notes.updated_ns);
  take(root, "started", notes.started);
  take(root, "started_ns", notes.started_ns);
  take(root, "ended_in_order", notes.ended_in_order);
  take(root, "rank", notes.rank);
  take(root, "world_size", notes.world_size);
  take(root, "profiled_ranks", notes.profiled_ranks);
  take(root, "host", notes.host);
  take(root, "pid", notes.pid);
  take(root, "pid_started", notes.pid_started);
  take(root, "command", notes.command);
  notes.command = without_secrets(notes.command);  // Notes of format 1 have it as it was typed.
  take(root["device"], "uuid", notes.device_uuid);
  take(root, "slowing_columns", notes.slowing_columns);
  take(root, "rows", notes.rows);
  take(root, "uncounted", notes.uncounted);
  take(root, "lost", notes.lost);
  notes.tables = format == 1 ? tables_of_format_1(root) : tables_of_format_2(root["tables"]);
  take(root["budget"], "percent", notes.budget_percent);
  take(root["budget"], "used_percent", notes.budget_used_percent);
  take(root, "launch_blocking", notes.launch_blocking);
  take(root, "device_launches", notes.device_launches);
  take(root["trace_sample"], "percent", notes.trace_sample_percent);
  TraceSample sample;
  take(root["trace_sample"], "whole_rows", sample.whole_rows);
  take(root["trace_sample"], "scale", sample.scale);
  constexpr double largest_scale = 1e9;
  if (sample.scale > 1 && sample.scale < largest_scale) notes.trace_sample = sample;
  const YAML::Node sampling = root["trace_sample"];
  notes.has_only_first_window =
      sampling && sampling.IsMap() && sampling["scale"] && sampling["scale"].IsNull();
  take(root, "cut_off", notes.cut_off);
  take(root, "saves", notes.saves);
  take(root, "cut_off_ns", notes.cut_off_ns);
  take(root, "complete_until_ns", notes.complete_until_ns);
  notes.is_cut = notes.complete_until_ns || !notes.cut_off.empty() || notes.lost.contains("size_limit") ||
                 notes.lost.contains("write_failed");
  take(root["unfinished"], "method", notes.unfinished_method);
  if (notes.slowing_columns) {
    for (std::string& column : *notes.slowing_columns) column = to_lower(column);
  }
  for (const YAML::Node& counter : root["counters"]) {
    std::string name;
    std::string why;
    take(counter, "name", name);
    take(counter, "missing", why);
    if (!why.empty()) notes.missing_counters[name] = why;
  }
  return notes;
}

}  // namespace

Notes read_notes(const std::filesystem::path& path) {
  try {
    const YAML::Node root = YAML::Load(text_of(path));
    int format = 0;
    take(root, "format", format);
    if (format < 1 || format > notes_format)
      throw InputError(concat(path.string(), ": not notes of format 1 to ", notes_format));
    return notes_in(root, format);
  } catch (const YAML::Exception& error) {
    throw InputError(concat(path.string(), ": ", error.what()));
  }
}

Owner owner_of(const Notes& notes) {
  return {notes.run_id,      notes.job,        notes.restart, notes.host,       static_cast<long>(notes.pid),
          notes.pid_started, notes.program_id, notes.job_id,  notes.supervisors};
}

Liveness liveness_of(const Notes& notes) {
  if (notes.ended_in_order.value_or(false)) return Liveness::ended;
  return liveness_of_process(owner_of(notes), notes.host == host_name(), notes.updated_ns, unix_ns());
}

}  // namespace cuprofile::cli
