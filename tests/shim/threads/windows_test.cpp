// `tracesample`: rows come from inside the windows alone, and nothing counts as lost between them.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// Ends the first window, and launches until two more have closed.
Log run_through_windows(Job& job, const std::string& step) {
  const auto process = job.without_leak_check().with_short_limits().start(
      "launch first ns=1 n=10000; threads 2 detached { repeat { " + step +
      "; sync stream=own; sleep 2 } }; await enough");
  REQUIRE(eventually(
      [&] {
        return std::filesystem::exists(job.path("app.csv.windows.csv")) &&
               read_table(job.path("app.csv.windows.csv")).size() >= 3;
      },
      std::chrono::seconds(100)));
  job.touch("enough");
  CHECK(finish(*process).status == 0);
  return job.log();
}

}  // namespace

TEST_CASE("rows lie in the windows, and the notes say how to scale them") {
  const Strings configs{"apitrace", "gld_coherent;countersample 3;skipkernels first"};
  in_parallel(configs.size(), [&](std::size_t i) {
    CAPTURE(configs[i]);
    Job job("tracesample 40;timestamp;" + configs[i]);
    const Log log = run_through_windows(job, "launch k stream=own; memset stream=own");
    const Table windows = read_table(job.path("app.csv.windows.csv"));
    const auto window_of = [&](const std::string& timestamp) {
      const long long time =
          log.notes.number("started_ns") + static_cast<long long>(std::stod(timestamp) * 1000);
      const auto after = std::find_if(windows.rows.rbegin(), windows.rows.rend(),
                                      [&](auto& row) { return std::stoll(row.at("start")) <= time; });
      // A busy machine can stop a thread between its look at the window and its look at the clock.
      const bool inside =
          time <= std::stoll(after->at("start")) + std::stoll(after->at("duration")) + 100'000'000;
      return inside ? windows.rows.rend() - after : 0;
    };
    std::map<long, long> rows_by_window;
    for (const std::string& timestamp : log.column("timestamp")) ++rows_by_window[window_of(timestamp)];
    CHECK(rows_by_window[0] == 0);
    CHECK(rows_by_window[2] > 0);
    CHECK(rows_by_window[3] > 0);
    CHECK(log.notes.number("trace_sample.whole_rows") == rows_by_window[1]);
    CHECK(std::stod(log.notes["trace_sample.scale"]) > 1);
    CHECK(log.notes["cut_off"] == "null");
    // Such a thread's launch comes after the records are off, and rightly counts as lost.
    CHECK(log.notes.total("lost") == log.notes.number("lost.no_record"));
    CHECK(log.notes.total("lost") <= 2 * windows.size());
    if (i == 0) return;
    const Table counted = log.where("gld_coherent", "32768");
    CHECK(window_of(counted.column("timestamp").back()) >= 3);
    CHECK(counted.size() == log.where("gputime", "50.000").size());
  });
}

TEST_CASE("records are not switched on or off during a memset") {
  Job job("tracesample 40");
  job.set("FAKE_MEMSET_US", "4000");
  CHECK(run_through_windows(job, "memset stream=own; memset stream=own").where("method", "memset").size() >
        0);
}

TEST_CASE("a short job is traced whole") {
  Job job("tracesample 1");
  job.run("launch k n=20");
  CHECK(job.log().size() == 20);
  CHECK(job.log().notes["trace_sample.whole_rows"] == "20");
  CHECK(read_table(job.path("app.csv.windows.csv")).size() == 1);
}
