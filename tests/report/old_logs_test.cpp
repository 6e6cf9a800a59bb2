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

TEST_CASE("the first release's logs of real programs are each one run, read whole" *
          doctest::skip(shared_dir().empty())) {
  for (const std::string name : {"gromacs", "pytorch_train"}) {
    INFO(name);
    const TempDir dir;
    REQUIRE(run({"tar", "xf", shared_dir() / "real-logs" / (name + ".tar.xz"), "--exclude=*.api.csv"}, {},
                dir.path())
                .status == 0);
    std::size_t rows = 0;
    double total_us = 0;
    for (const fs::path& log : {dir / name / "p.csv", dir / name / "p.ctx1.csv"}) {
      const auto [its_rows, its_us] = rows_and_time_of(log);
      rows += its_rows;
      total_us += its_us;
    }
    const Summary report = summary({dir / name});
    for (const auto& [kernel, cells] : report.of) {
      rows -= std::stoul(cells.at("calls"));
      total_us -= std::stod(cells.at("total_us"));
    }
    CHECK(report.of.size() > 10);
    CHECK(rows == 0);
    CHECK(std::abs(total_us) < 0.001);
    CHECK_LACKS(report.warnings, "left out");
  }
}

void check_sums(const fs::path& log) {
  INFO(log.string());
  const Summary report = summary({log});
  std::size_t calls = 0;
  double total_us = 0;
  for (const auto& [name, cells] : report.of) {
    calls += std::stoul(cells.at("calls"));
    total_us += std::stod(cells.at("total_us"));
  }
  const auto [rows, time_us] = rows_and_time_of(log);
  CHECK(calls == rows);
  CHECK(total_us == doctest::Approx(time_us).epsilon(1e-9));
  CHECK_LACKS(report.warnings, "skipped");
}

TEST_CASE("logs and notes of release 0.1.0 open with the sums that it gave") {
  const fs::path released = source_path("tests/report/released_0.1.0");
  const Summary halo = summary({released / "halo_times"});
  CHECK(halo.warnings.empty());
  CHECK(halo.of.at("memcpyHtoD").at("total_us").starts_with("7052"));
  CHECK(halo.of.at("diffuse(float const*, float*, bool)").at("slowest_rank") == "2");
  check_sums(released / "halo_times/app.profile.rank3.csv");
  check_sums(released / "coalescing_bad/app.profile.csv");
  CHECK_HOLDS(summary({released / "coalescing_bad"}).csv, ",131072,917504,131072,0\n");
}

}  // namespace
}  // namespace cuprofile::test
