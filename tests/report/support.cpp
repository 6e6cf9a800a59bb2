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
  arguments.insert(arguments.begin(), built::command());
  return run(arguments, variables);
}

Outcome shell(const std::string& line, const TempDir& directory) {
  return run({"sh", "-c", line, built::command()}, {}, directory.path());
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

void make_awkward_job(const std::filesystem::path& directory) {
  const Arguments counters = {"divergent_branch", "instructions", "gld_incoherent",    "cta_launched",
                              "gld_request",      "gst_request",  "shared_load_replay"};
  MadeLog(rank_log(directory, 0),
          {.options = {"memtransfersize", "gridsize3d", "threadblocksize"}, .counters = counters})
      .copy("memcpyHtoD", 0, 1000, 4096)
      .copy("memcpyHtoH", 1000, 500, 64)
      .kernel("_Z4stepPf", 2000, 90'000, {8192, 777, 5, 1024, 11, 12, 13})
      .kernel("_Z4stepPf", 100'000, 3000)
      .text("_Z4stepPf,3.0");
  MadeLog(rank_log(directory, 1), {Format::kvp, {"gpustarttimestamp"}})
      .kernel("a,b", 5000, 2000)
      .copy("memcpyPtoP", 8000, 1000, 64)
      .copy("memset", 9000, 1000, 64);
  for (unsigned rank : {0, 1}) write_notes(rank_log(directory, rank), rank, 2);
}

std::string squeezed(const std::string& text) {
  std::string kept = text;
  kept.erase(std::unique(kept.begin(), kept.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             kept.end());
  return kept;
}

}  // namespace cuprofile::test
