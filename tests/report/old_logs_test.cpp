#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {
namespace fs = std::filesystem;

/// The sum of a legacy log's `gputime`, found without the product's parser.
std::pair<std::size_t, double> rows_and_time_of(const fs::path& log) {
  std::pair<std::size_t, double> sum;
  std::optional<std::size_t> place;
  for (const std::string& line : lines_of(read_file(log))) {
    if (line.starts_with('#') || line.starts_with("NV_")) continue;
    const auto cells = split(line, ",");
    if (!place) {
      place = std::find(cells.begin(), cells.end(), "gputime") - cells.begin();
      continue;
    }
    const std::size_t key = line.find("gputime=[");
    sum.second += std::stod(key == std::string::npos ? std::string(cells.at(*place)) : line.substr(key + 9));
    ++sum.first;
  }
  return sum;
}

TEST_CASE("every log of the old driver is read whole, with true times" *
          doctest::skip(shared_dir().empty())) {
  std::size_t logs = 0;
  for (const fs::directory_entry& log : fs::directory_iterator(shared_dir() / "legacy/logs")) {
    INFO(log.path().string());
    const Summary report = summary({log.path()});
    std::size_t calls = 0;
    double total_us = 0;
    for (const auto& [name, cells] : report.of) {
      calls += std::stoul(cells.at("calls"));
      total_us += std::stod(cells.at("total_us"));
      CHECK(cells.at("times") == "true");
    }
    CHECK(calls == rows_and_time_of(log).first);
    CHECK(total_us == doctest::Approx(rows_and_time_of(log).second).epsilon(1e-9));
    CHECK_LACKS(report.warnings, "skipped");
    ++logs;
  }
  CHECK(logs >= 15);
}

}  // namespace
}  // namespace cuprofile::test
