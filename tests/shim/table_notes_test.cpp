// The files say themselves until when they are complete.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

TEST_CASE("the notes count the lines of each wanted table, and one without a line makes no file") {
  const Job job("apitrace;nvtx");
  job.run("launch k n=3");
  const Notes notes = job.log().notes;
  CHECK(job.files() == Strings{"app.csv", "app.csv.api.csv", "app.csv.yaml"});
  CHECK(notes.number("tables.api_calls.lines") == read_table(job.path("app.csv.api.csv")).size());
  CHECK(notes["tables.api_calls.complete_until_ns"] == "");
  CHECK(notes["tables.nvtx_ranges.lines"] == "0");
  CHECK(notes["tables.mpi_calls.lines"] == "");
  CHECK(notes["complete_until_ns"] == "null");
}

TEST_CASE("a log and a table that reach their limit say until when they are complete") {
  const Job job("apitrace;maxlogsize 4K");
  job.run("launch k n=500 us=10");
  const Log log = job.log();
  const long last_start = std::stol(log.column("gpustarttimestamp").back(), nullptr, 16);
  CHECK(log.notes.number("complete_until_ns") >= last_start + 10'000);
  CHECK(log.notes.number("cut_off_ns") > log.notes.number("started_ns"));
  CHECK(log.notes["tables.sums.complete_until_ns"] == "");

  const Table calls = read_table(job.path("app.csv.api.csv"));
  CHECK(log.notes.number("tables.api_calls.lost") > 0);
  // Lines are not written in the order of their ends, so a lost one may have ended before the last.
  const long complete_until_ns = log.notes.number("tables.api_calls.complete_until_ns");
  CHECK(complete_until_ns > log.notes.number("started_ns"));
  CHECK(complete_until_ns <=
        std::stol(calls.rows.back().at("start")) + std::stol(calls.rows.back().at("duration")));
}

TEST_CASE("the sums of a job that still runs say how far they reach") {
  const Job job("maxlogsize 1K");
  const auto process = job.start("launch k n=100; sync; await go");
  CHECK(eventually([&] { return job.log().notes.number("tables.sums.complete_until_ns") > 0; }));
  job.touch("go");
  finish(*process);
}

TEST_CASE("a sampled log says so in its header") {
  const Job job("tracesample 5");
  job.run("launch k");
  CHECK(job.log().header.at(5) == "# CUPROFILE_TRACE_SAMPLE 5.00");
}

TEST_CASE("nothing is counted if the line that was to spare a kernel is rejected") {
  for (const std::string line : {"skipkernels wait(", "counterkernels \\d", "skipkernel wait",
                                 "skip_kernels=wait", "counterranks first"}) {
    CAPTURE(line);
    const Job job("gld_coherent;" + line);
    CHECK(said_once(job.run("launch wait"), "nothing is counted"));
    CHECK(job.log().notes["counted"] == "0");
    CHECK(job.log().methods() == Strings{"wait"});
  }
  const Job quoted("gld_coherent;skipkernels \"^wait$\"");
  quoted.run("launch wait; launch k");
  CHECK(quoted.log().notes["uncounted.filtered"] == "1");
}

TEST_CASE("the notes have the job's first waits for the writer") {
  const Job job;
  job.run("sync; repeat 3 { launch k; sync }");
  const Notes notes = job.log().notes;
  CHECK(notes.all_below("saves").size() == 3);
  CHECK(notes.total("saves") > 0);
}
