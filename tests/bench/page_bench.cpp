// The size of the page for a large made job, and how long Chromium takes from opening it to the first frame.
//
//   page_bench [ROWS]      10 million rows in 256 logs by default, below $TMPDIR
#include <fmt/format.h>

#include "common/support/text.hpp"
#include "tests/bench/made_job.hpp"
#include "tests/report/browser.hpp"

namespace cuprofile::test {
namespace {

double seconds_to_draw(const std::string& page) {
  Browser browser;
  browser.open("file://" + page);
  const double ms = browser.evaluate(
      "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))");
  if (!browser.errors().empty()) throw std::runtime_error(browser.errors().front());
  return ms / 1000;
}

void measure(std::uint64_t rows) {
  const TempDir directory;
  make_job(directory.path(), rows, {});
  const std::string page = directory / "page.html";
  const Outcome report =
      Process({build_path("bin/cuprofile"), "report", "--html", page, directory.path()}, {}, ".")
          .wait(std::chrono::hours(1));
  if (report.status != 0) throw std::runtime_error(report.err);
  std::array<double, 5> seconds{};
  for (double& time : seconds) time = seconds_to_draw(page);
  std::ranges::sort(seconds);
  fmt::print("{} rows: {:.1f} MB, drawn in {:.2f} s ({:.2f} to {:.2f})\n", rows,
             static_cast<double>(std::filesystem::file_size(page)) / 1e6, seconds[seconds.size() / 2],
             seconds.front(), seconds.back());
}

}  // namespace
}  // namespace cuprofile::test

int main(int argc, char** argv) try {
  const std::uint64_t rows =
      argc > 1 ? cuprofile::parse_number<std::uint64_t>(argv[1]).value_or(0) : 10'000'000;
  if (rows == 0) throw std::invalid_argument("usage: page_bench [ROWS]");
  cuprofile::test::measure(rows);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "page_bench: %s\n", error.what());
  return 1;
}
