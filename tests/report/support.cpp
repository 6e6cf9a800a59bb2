#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"') {
      if (!quoted && i > 0 && line[i - 1] == '"') cells.back() += '"';
      quoted = !quoted;
    } else if (line[i] == ',' && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += line[i];
    }
  }
  return cells;
}

}  // namespace

Outcome cuprofile(Arguments arguments, const Variables& variables) {
  arguments.insert(arguments.begin(), cuprofile_path);
  return run(arguments, variables);
}

Outcome shell(const std::string& line, const TempDir& directory) {
  return run({"sh", "-c", line, cuprofile_path}, {}, directory.path());
}

std::vector<Cells> read_csv(const std::string& text) {
  const std::vector<std::string> lines = lines_of(text);
  REQUIRE(!lines.empty());
  const std::vector<std::string> names = cells_of(lines[0]);
  std::vector<Cells> rows;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::vector<std::string> cells = cells_of(lines[i]);
    REQUIRE(cells.size() == names.size());
    Cells& row = rows.emplace_back();
    for (std::size_t column = 0; column < names.size(); ++column) row[names[column]] = cells[column];
  }
  return rows;
}

Summary summary(Arguments arguments) {
  arguments.insert(arguments.begin(), {"report", "--csv"});
  const Outcome outcome = cuprofile(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  Summary result{{}, outcome.out, outcome.err};
  for (const Cells& row : read_csv(outcome.out)) result.of[row.at("name")] = row;
  return result;
}

std::string squeezed(const std::string& text) {
  std::string kept = text;
  kept.erase(std::unique(kept.begin(), kept.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             kept.end());
  return kept;
}

}  // namespace cuprofile::test
