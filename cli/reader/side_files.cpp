#include "cli/reader/side_files.hpp"

#include "cli/reader/damage.hpp"
#include "cli/reader/input_error.hpp"
#include "cli/reader/line_reader.hpp"
#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using Names = std::vector<std::string>;
using Cells = std::vector<std::string_view>;

void split_at_commas(std::string_view line, Cells& cells) {
  cells.clear();
  for (std::size_t comma = 0; (comma = line.find(',')) != std::string_view::npos;
       line.remove_prefix(comma + 1)) {
    cells.push_back(line.substr(0, comma));
  }
  cells.push_back(line);
}

/// Gives `take_row` a cell for each name of the header, which must hold `needed`. It returns false for a bad
/// row.
void read_table(const LogFile& log, std::string_view suffix, const Names& needed, Warnings& warnings,
                const std::function<bool(const Names&, const Cells&)>& take_row) {
  const auto path = log.beside(suffix);
  if (!path) return;
  Damage damage;
  try {
    LineReader lines(open_text(*path), path->string());
    Line line;
    Cells cells;
    if (!lines.next(line)) return;
    split_at_commas(line.text, cells);
    const Names names(cells.begin(), cells.end());
    for (const std::string& name : needed) {
      if (!is_among(name, names)) throw InputError(concat(path->string(), ": it has no column '", name, "'"));
    }
    while (lines.next(line)) {
      if (line.text.empty()) continue;
      split_at_commas(line.text, cells);
      const bool fits = line.terminated && cells.size() <= names.size();
      cells.resize(names.size());
      if (!fits || !take_row(names, cells)) damage.skip(lines.number(), "it is torn or cut off");
    }
    damage.cut_short = lines.cut_short();
  } catch (const InputError& error) {
    warnings.push_back(concat(error.what(), "; the rest of that file is left out"));
  }
  damage.describe(path->string(), warnings);
}

std::uint64_t HostSpan::*member_named(std::string_view name) {
  static const std::map<std::string_view, std::uint64_t HostSpan::*> members = {
      {"start", &HostSpan::start_ns},
      {"duration", &HostSpan::duration_ns},
      {"thread", &HostSpan::thread},
      {"depth", &HostSpan::depth},
      {"rows", &HostSpan::rows},
      {"gputime", &HostSpan::gpu_ns},
      {"slowedrows", &HostSpan::slowed_rows},
      {"slowedgputime", &HostSpan::slowed_gpu_ns}};
  const auto found = members.find(name);
  return found == members.end() ? nullptr : found->second;
}

}  // namespace

void read_host_spans(const LogFile& log, std::string_view suffix, Warnings& warnings,
                     const std::function<void(const HostSpan&)>& take) {
  std::vector<std::uint64_t HostSpan::*> members;
  HostSpan span;
  read_table(log, suffix, {"start", "duration", "name"}, warnings,
             [&](const Names& names, const Cells& cells) {
               while (members.size() < names.size()) members.push_back(member_named(names[members.size()]));
               for (std::size_t i = 0; i < names.size(); ++i) {
                 if (members[i] != nullptr) {
                   const auto number = parse_number<std::uint64_t>(cells[i]);
                   if (!number || *number >> 62 != 0) return false;
                   span.*members[i] = *number;
                 } else if (names[i] == "name") {
                   span.name = unescape_cell(cells[i]);
                 }
               }
               take(span);
               return true;
             });
}

void read_source_lines(const LogFile& log, Warnings& warnings,
                       const std::function<void(const SourceLine&)>& take) {
  const Names texts = {"method", "file", "line", "function", "address"};
  read_table(log, lines_suffix, texts, warnings, [&](const Names& names, const Cells& cells) {
    SourceLine line;
    std::map<std::string_view, std::string> text;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (is_among(names[i], texts)) {
        text[names[i]] = cells[i];
      } else if (const auto count = parse_number<std::uint64_t>(cells[i])) {
        line.counters[to_lower(names[i])] = *count;
      } else if (!cells[i].empty()) {
        return false;
      }
    }
    line.method = text["method"];
    if (!text["file"].empty()) {
      line.place = concat(unescape_cell(text["file"]), ":", text["line"]);
    } else if (const std::string& address = text["address"]; !address.empty()) {
      line.place = concat(unescape_cell(text["function"]), address.starts_with("0x") ? "+" : "+0x", address);
    }
    take(line);
    return true;
  });
}

}  // namespace cuprofile::cli
