// Long runs and overload: memory stays flat, and what is lost is counted.
#include <algorithm>
#include <numeric>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

constexpr long mebibyte = 1024;

/// The sizes that `status` printed, in KiB.
std::vector<long> sizes_in(const std::string& output) {
  std::vector<long> sizes;
  for (const std::string& line : lines_of(output))
    sizes.push_back(std::stol(line.substr(line.find(':') + 1)));
  return sizes;
}

/// What two thirds of the rounds grow by at least. A leak makes nearly all grow; queues and malloc's arenas
/// that are still finding their size do so in up to half.
long usual_growth(std::vector<long> sizes) {
  std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
  std::sort(sizes.begin() + 1, sizes.end());
  return sizes[1 + (sizes.size() - 1) / 3];
}

}  // namespace

// The sanitizers keep freed memory.
TEST_CASE("memory stays flat" * doctest::skip(is_sanitized)) {
  std::string options;
  std::string step;
  long rows_per_step = 100;
  bool leaks = false;
  SUBCASE("launches") { step = "launch k n=100"; }
  SUBCASE("a block that is lost with each launch is seen") {
    step = "launch k n=100; leak 100 bytes=24";
    leaks = true;
  }
  SUBCASE("graphs with copy and memset nodes") { step = "replay n=25"; }
  SUBCASE("sampled counters and every file beside the log") {
    options = "gld_coherent;countersample 50;sourcelines;apitrace;nvtx";
    step = "range r { launch k n=100 }";
  }
  SUBCASE("short-lived threads") {
    step = "threads 1 { launch k n=20 }";
    rows_per_step = 20;
  }
  // Paced, so that the size is what the shim keeps and not how far a loaded machine lets it fall behind.
  const std::string graph =
      "capture stream=s { launch k stream=s n=2; memset stream=s; copy DtoD async stream=s };";
  Job job(options);
  const Outcome outcome =
      job.attempt(graph + "repeat 20 { repeat 200 { " + step + "; sleep 1 }; status RssAnon }");
  const std::vector<long> sizes = sizes_in(outcome.out);
  REQUIRE(sizes.size() == 20);
  INFO(outcome.out);
  const long bytes_per_launch = 1024 * usual_growth(sizes) / (200 * rows_per_step);
  CHECK((bytes_per_launch >= 8) == leaks);
  if (!leaks) CHECK(sizes.back() - sizes[3] < 12 * mebibyte);
  const Notes notes(job.path("app.csv.yaml"));
  CHECK(notes.number("rows") == 4000 * rows_per_step);
  CHECK(notes.total("lost") == 0);
}

// Unoptimized and sanitized, its launches would take minutes.
TEST_CASE("a stalled file system costs bounded memory, and the rows that it costs are counted" *
          doctest::skip(is_sanitized)) {
  Job job;
  job.fail("write#3+=hang").set("FAKE_HANG_UNTIL", job.path("mended")).set("FAKE_RECORDS_PER_FLUSH", "40000");
  const Outcome outcome =
      job.attempt("launch k; sync; repeat 2 { launch k ns=1 n=700000; status VmHWM }; touch mended");
  const Notes notes(job.path("app.csv.yaml"));
  CHECK(notes.number("lost.queue_full") > 0);
  CHECK(notes.number("rows") + notes.total("lost") == 1400001);
  CHECK(outcome.err != "");
  CHECK(sizes_in(outcome.out).at(1) < 256 * mebibyte);
}

TEST_CASE("a persistent kernel does not hold back the rows of a long run for good") {
  Job job;
  job.with_short_limits();
  const auto process =
      job.start("launch persistent stream=p wait=1; repeat { launch k ns=1 n=1000; sleep 5 }");
  CHECK(eventually([&] { return has(process->err(), "given up"); }, std::chrono::seconds(100)));
  CHECK(eventually([&] { return std::filesystem::file_size(job.path("app.csv")) > 1'000'000; }));
  // A launch that is in flight at that moment is given up too.
  CHECK(eventually([&] { return Notes(job.path("app.csv.yaml")).total("lost") > 0; }));
  CHECK(Notes(job.path("app.csv.yaml")).number("lost.no_record") >= 1);
}

TEST_CASE("records without times are counted and reported, not written") {
  Job job;
  const Strings messages =
      job.set("FAKE_DEVICE_RECORDS", "100").run("launch k wait=1; launch k n=999; raise 1");
  const Log log = job.log();
  CHECK(log.size() == 100);
  CHECK(log.notes["lost.no_times"] == "900");
  CHECK(log.notes.total("lost") == 900);
  CHECK(said_once(messages, "900"));
}

TEST_CASE("records that CUPTI drops are counted once") {
  Job job;
  const Strings messages = job.fail("record#8+").run("launch k n=10; sync");
  CHECK(job.log().size() == 7);
  CHECK(job.log().notes["lost.dropped_by_cupti"] == "3");
  CHECK(job.log().notes.total("lost") == 3);
  CHECK(messages.size() == 1);
}
