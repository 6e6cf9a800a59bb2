#include "common/format/notes.hpp"

#include <chrono>
#include <cmath>
#include <map>

#include "common/format/escape.hpp"
#include "common/format/secrets.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

std::string scalar(const std::string& text) { return yaml_quote(text); }
std::string scalar(std::uint64_t number) { return concat(number); }

std::string scalar(const UnfinishedLaunch& launch) {
  return concat("{method: ", yaml_quote(launch.method), ", seconds: ", launch.seconds, "}");
}

std::string scalar(const BudgetUse& budget) {
  return concat("{percent: ", format_percent(budget.percent),
                ", used_percent: ", format_percent(budget.used_percent), "}");
}

std::string scalar(const TraceSample& sample) {
  return concat("{percent: ", format_percent(sample.percent), ", whole_rows: ", sample.whole_rows,
                ", scale: ", sample.scale ? format_percent(*sample.scale) : "null", "}");
}

std::string scalar(const CounterNote& counter) {
  const std::string rest = counter.missing ? concat("missing: ", yaml_quote(*counter.missing))
                                           : concat("source: ", yaml_quote(counter.source),
                                                    ", recipe: ", yaml_quote(counter.recipe));
  return concat("{name: ", yaml_quote(counter.name), ", ", rest, "}");
}

template <class Value>
std::string or_null(const std::optional<Value>& value) {
  return value ? scalar(*value) : "null";
}

std::string or_null(const std::string& text) { return text.empty() ? "null" : scalar(text); }

std::string on_one_line(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted(texts.size());
  std::transform(texts.begin(), texts.end(), quoted.begin(), yaml_quote);
  return concat("[", join(quoted, ", "), "]");
}

std::string on_one_line(const std::vector<EarlySave>& saves) {
  std::vector<std::string> pairs;
  pairs.reserve(saves.size());
  for (const EarlySave& save : saves) pairs.push_back(concat(save.start_ns, ": ", save.duration_ns));
  return concat("{", join(pairs, ", "), "}");
}

std::string describe(const TableNote& table) {
  std::string text = concat("lines: ", table.lines.value_or(0), ", lost: ", table.lost);
  if (table.complete_until_ns) text += concat(", complete_until_ns: ", *table.complete_until_ns);
  if (!table.sources.empty()) text += concat(", sources: ", on_one_line(table.sources));
  std::vector<std::string> missing;
  missing.reserve(table.missing.size());
  for (const auto& [part, reason] : table.missing) {
    const bool is_word = !part.empty() && part.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == part.npos;
    missing.push_back(concat(is_word ? part : yaml_quote(part), ": ", yaml_quote(reason)));
  }
  if (!missing.empty()) text += concat(", missing: {", join(missing, ", "), "}");
  if (table.gaps) text += concat(", gaps: ", *table.gaps);
  return concat("{", text, "}");
}

std::string describe(const TableNotes& tables) {
  std::string text;
  for (const SideTable* table : side_tables) {
    if (const auto note = tables.find(table); note != tables.end())
      text += concat("\n  ", table->name, ": ", describe(note->second));
  }
  return text.empty() ? " {}" : text;
}

template <class Value>
std::string one_per_line(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += concat("\n  - ", scalar(value));
  return text.empty() ? " []" : text;
}

template <class Reason>
std::string describe(const Tally<Reason>& tally) {
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < tally.counts.size(); ++i) {
    if (tally.counts[i] > 0) entries.push_back(concat(tally.names[i], ": ", tally.counts[i]));
  }
  return join(entries, ", ");
}

/// Empty for `null`.
std::string between_quotes(std::string_view scalar) {
  return std::string(scalar.size() >= 2 && scalar[0] == '"' ? scalar.substr(1, scalar.size() - 2) : "");
}

std::string two_digits(long number) { return concat(number < 10 ? "0" : "", number); }

}  // namespace

std::string format_notes(const Notes& notes) {
  const ProcessFacts& process = *notes.process;
  std::string text;
  const auto line = [&text](std::string_view key, const auto&... value) {
    text += concat(key, ": ", value..., "\n");
  };
  line("format", notes_format);
  line("run_id", yaml_quote(process.owner.run_id));
  line("program_id", yaml_quote(process.owner.program_id));
  line("job_id", yaml_quote(process.owner.job_id));
  line("supervisors", or_null(process.owner.supervisors));
  line("job", or_null(process.owner.job));
  line("restart", process.owner.restart);
  line("started", yaml_quote(format_time(process.started_ns)));
  line("started_ns", process.started_ns);
  line("updated", yaml_quote(format_time(notes.updated_ns)));
  line("updated_ns", notes.updated_ns);
  line("ended_in_order", notes.ended_in_order ? "true" : "false");
  line("launcher", or_null(process.launcher));
  line("rank", or_null(process.rank));
  line("world_size", or_null(process.world_size));
  line("profiled_ranks", or_null(process.profiled_ranks));
  line("host", yaml_quote(process.owner.host));
  line("pid", process.owner.pid);
  line("pid_started", process.owner.pid_started);
  line("command", noted_command(process.command));
  line("launch_blocking", process.launch_blocking ? "true" : "false");
  line("context", notes.context);
  line("device", "{index: ", notes.device, ", name: ", yaml_quote(notes.device_name),
       ", uuid: ", or_null(notes.device_uuid), "}");
  line("versions", "{driver: ", process.driver_version > 0 ? concat(process.driver_version) : "null",
       ", cupti: ", process.cupti_version, ", cuprofile: ", yaml_quote(CUPROFILE_VERSION), "}");
  line("libcupti", yaml_quote(process.cupti_path));
  text += concat("counters:", one_per_line(notes.counters), "\n");
  line("slowing_columns", on_one_line(notes.slowing_columns));
  line("rows", notes.rows);
  line("bytes", notes.bytes);
  line("counted", notes.counted);
  line("uncounted", "{", describe(notes.uncounted), "}");
  line("lost", "{", describe(notes.lost), "}");
  line("absent", "{", describe(notes.absent), "}");
  line("device_launches", notes.device_launches ? "true" : "false");
  text += concat("tables:", describe(notes.tables), "\n");
  line("budget", or_null(notes.budget));
  line("trace_sample", or_null(notes.trace_sample));
  line("cut_off", or_null(notes.cut_off));
  line("cut_off_ns", or_null(notes.cut_off_ns));
  line("complete_until_ns", or_null(notes.complete_until_ns));
  line("unfinished", or_null(notes.unfinished));
  line("saves", on_one_line(notes.saves));
  return text + concat("messages:", one_per_line(notes.messages), "\n");
}

std::string describe_losses(const Tally<Lost>& lost) { return describe(lost); }

// Not by gmtime_r, which takes the lock of the time zone: a child forked meanwhile would inherit it taken.
std::string format_time(std::uint64_t unix_ns) {
  using namespace std::chrono;
  const sys_seconds time{seconds(unix_ns / 1'000'000'000)};
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(time - day);
  return concat(static_cast<int>(date.year()), "-", two_digits(static_cast<unsigned>(date.month())), "-",
                two_digits(static_cast<unsigned>(date.day())), "T", two_digits(clock.hours().count()), ":",
                two_digits(clock.minutes().count()), ":", two_digits(clock.seconds().count()), "Z");
}

std::string format_percent(double percent) {
  const long hundredths = std::lround(percent * 100);
  return concat(hundredths / 100, ".", two_digits(hundredths % 100));
}

std::string noted_command(const std::vector<std::string>& command) {
  return on_one_line(without_secrets(command));
}

Owner as_noted(Owner owner) {
  for (std::string* text :
       {&owner.run_id, &owner.job, &owner.host, &owner.program_id, &owner.job_id, &owner.supervisors})
    *text = between_quotes(yaml_quote(*text));
  return owner;
}

std::optional<EarlierOwner> read_earlier_owner(std::string_view notes) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(notes, "\n")) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string_view::npos) values.emplace(line.substr(0, colon), trim(line.substr(colon + 2)));
  }
  const std::optional<long> pid = parse_number<long>(values["pid"]);
  const std::optional<std::uint64_t> updated_ns = parse_number<std::uint64_t>(values["updated_ns"]);
  if (!pid || !updated_ns || values["run_id"].empty() || values["host"].empty()) return std::nullopt;
  return EarlierOwner{
      {between_quotes(values["run_id"]), between_quotes(values["job"]),
       parse_number<unsigned>(values["restart"]).value_or(0), between_quotes(values["host"]), *pid,
       parse_number<std::uint64_t>(values["pid_started"]).value_or(0), between_quotes(values["program_id"]),
       between_quotes(values["job_id"]), between_quotes(values["supervisors"])},
      *updated_ns,
      values["ended_in_order"] == "true",
      parse_number<std::uint64_t>(values["bytes"]),
      std::string(values["command"])};
}

}  // namespace cuprofile
