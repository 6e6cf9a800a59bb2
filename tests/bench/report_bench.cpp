// Times `cuprofile report` against mawk on the same made logs, in turns, and checks that their sums agree.
//
//   report_bench [ROWS [ROUNDS]]      10 million rows in 256 logs by default, below $TMPDIR
#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>

#include "cli/reader/parallel.hpp"
#include "common/support/text.hpp"
#include "tests/bench/made_job.hpp"
#include "tests/support/process.hpp"

namespace cuprofile::test {
namespace {

using Command = std::vector<std::string>;

double children_cpu_seconds() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         1e-6 * static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct Contender {
  std::string title;
  Command command;
  std::vector<double> wall;
  std::vector<double> cpu;
  long peak_kib = 0;
  std::string out;

  void run_once() {
    const double cpu_before = children_cpu_seconds();
    const auto started = std::chrono::steady_clock::now();
    const Outcome outcome = Process(command, {}, ".").wait(std::chrono::hours(1));
    wall.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count());
    cpu.push_back(children_cpu_seconds() - cpu_before);
    if (outcome.status != 0) throw std::runtime_error(concat(title, " failed: ", outcome.err));
    peak_kib = std::max(peak_kib, outcome.peak_kib);
    out = outcome.out;
  }
};

/// Both begin their lines with the name, the calls and the total.
void check_agreement(const std::string& awk, const std::string& report) {
  const std::vector<std::string> report_lines = lines_of(report);
  if (report_lines.size() != lines_of(awk).size() + 1)
    throw std::runtime_error("the two find different names");
  for (const std::string& line : lines_of(awk)) {
    const auto expected = split(line, ",");
    const auto agrees = [&](const std::string& other) {
      const auto found = split(other, ",");
      return found[0] == expected[0] && found[1] == expected[1] &&
             std::abs(std::stod(std::string(found[2])) / std::stod(std::string(expected[2])) - 1) < 1e-9;
    };
    if (std::none_of(report_lines.begin(), report_lines.end(), agrees))
      throw std::runtime_error("the report lacks mawk's " + line);
  }
}

void compare(const std::string& title, const LogShape& shape, std::uint64_t rows, unsigned rounds) {
  const TempDir whole;
  const TempDir tenth;
  Command awk = make_job(whole.path(), rows, shape);
  make_job(tenth.path(), rows / 10, shape);
  awk.insert(awk.begin(), {"mawk", "-f", source_path("tests/bench/report_sums.awk")});
  const std::string cuprofile = build_path("bin/cuprofile");
  std::vector<Contender> all = {
      {"mawk", awk},
      {"report", {cuprofile, "report", whole.path()}},
      {"report --threads 1", {cuprofile, "report", "--threads", "1", whole.path()}},
      {"report, a tenth of the rows", {cuprofile, "report", tenth.path()}},
      {"report --html", {cuprofile, "report", "--html", "/dev/null", whole.path()}}};
  for (unsigned round = 0; round < rounds; ++round) {
    for (Contender& contender : all) contender.run_once();
  }
  check_agreement(all[0].out, run({cuprofile, "report", "--csv", "--mangled", whole.path()}).out);

  fmt::print("\n{:<30}{:>8}{:>8}{:>10}{:>16}\n", title, "Wall s", "CPU s", "Peak MiB", "mawk/this, wall");
  for (const Contender& contender : all) {
    const bool comparable = !is_among(tenth.path(), contender.command);
    fmt::print("{:<30}{:8.3f}{:8.3f}{:10.1f}{:>16}\n", contender.title, median(contender.wall),
               median(contender.cpu), static_cast<double>(contender.peak_kib) / 1024,
               comparable ? fmt::format("{:.1f}", median(all[0].wall) / median(contender.wall)) : "");
  }
}

}  // namespace
}  // namespace cuprofile::test

int main(int argc, char** argv) try {
  using namespace cuprofile;
  const std::uint64_t rows = argc > 1 ? parse_number<std::uint64_t>(argv[1]).value_or(0) : 10'000'000;
  const unsigned rounds = argc > 2 ? parse_number<unsigned>(argv[2]).value_or(0) : 5;
  if (rows == 0 || rounds == 0) throw std::invalid_argument("usage: report_bench [ROWS [ROUNDS]]");
  fmt::print("{} rows in {} logs, {} cores, medians of {} rounds\n", rows, test::made_job_ranks,
             cli::usable_cores(), rounds);
  test::compare("CSV, times only", {}, rows, rounds);
  test::compare("CSV, four counters",
                {.counters = {"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"}}, rows,
                rounds);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "report_bench: %s\n", error.what());
  return 1;
}
