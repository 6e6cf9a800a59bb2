// Stream capture and graphs: timed, never counted, never broken.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

const std::string three_nodes =
    "capture stream=s { launch a stream=s ns=1100; launch b stream=s us=7; launch c stream=s us=9 };";

void with_any_counters(Job& job, const std::string& options = "") {
  SUBCASE("timings") { job.set("CUPROFILE_OPTIONS", options); }
  SUBCASE("SASS") { job.set("CUPROFILE_OPTIONS", "gld_coherent;" + options); }
  SUBCASE("SASS and hardware") { job.set("CUPROFILE_OPTIONS", "gld_coherent;warp_serialize;" + options); }
}

bool counts(const Log& log) { return has(log.header.back(), "gld_coherent"); }

}  // namespace

TEST_CASE("3 kernels replayed 5 times in each of two windows give 30 rows with true times") {
  Job job;
  with_any_counters(job, "enableonstart 0");
  job.run("launch warm;" + three_nodes +
          "repeat 2 { replay; profiler start; replay n=5; profiler stop }; replay");
  const Log log = job.log();
  REQUIRE(log.size() == 30);
  for (int i = 0; i < 30; ++i) {
    auto row = log.rows[i];
    CHECK(row["method"] == Strings{"a", "b", "c"}[i % 3]);
    CHECK(row["gputime"] == Strings{"1.100", "7.000", "9.000"}[i % 3]);
    CHECK((row["cputime"] == "0.000") == (i % 3 != 0));
    CHECK(row["cputime"] != "");
    CHECK(row["gld_coherent"] == "");
  }
  CHECK(log.notes.total("lost") == 0);
  CHECK(log.notes.number("uncounted.graph") == (counts(log) ? 30 : 0));
}

TEST_CASE("a graph between counted launches neither slows nor adds to them") {
  Job job;
  with_any_counters(job);
  job.run("launch k;" + three_nodes + "launch k; replay; launch k");
  const Log log = job.log();
  CHECK(log.methods() == Strings{"k", "k", "a", "b", "c", "k"});
  CHECK(log.where("method", "a").column("gputime") == Strings{"1.100"});
  CHECK(log.where("method", "k").column("gld_coherent") == Strings(3, counts(log) ? "32768" : ""));
}

TEST_CASE("a graph's copy and memset nodes get rows, and a captured call gets none") {
  Job job;
  job.run("capture stream=s { copy HtoD async stream=s; launch k stream=s; memset stream=s }; replay n=2");
  CHECK(job.log().methods() == Strings{"memcpyHtoDasync", "k", "memset", "memcpyHtoDasync", "k", "memset"});
  CHECK(job.log().notes.total("lost") == 0);
}

TEST_CASE("a capture on one thread succeeds while another launches") {
  Job job;
  with_any_counters(job);
  job.run(
      "launch k us=3000; capture stream=s { launch node stream=s; threads 1 { launch other n=3 }; sleep 600;"
      "launch node stream=s }; launch k; replay");
  const Log log = job.log();
  CHECK(log.where("method", "node").size() == 2);
  CHECK(log.where("method", "other").column("gputime") == Strings(3, "5.000"));
  CHECK(log.where("method", "k").column("gld_coherent") == Strings(2, counts(log) ? "32768" : ""));
  CHECK(log.notes.number("uncounted.capture") == (counts(log) ? 3 : 0));
  CHECK(log.notes.total("lost") == 0);
}

TEST_CASE("a capture that is the context's first work succeeds") {
  Job job;
  with_any_counters(job);
  job.run("capture stream=s { launch node stream=s; threads 1 { launch other } }; replay; launch k");
  CHECK(job.log().size() == 3);
  CHECK(job.log().where("method", "k").column("gld_coherent") == Strings{counts(job.log()) ? "32768" : ""});
}

TEST_CASE("counting resumes after a capture that the application broke") {
  Job job("gld_coherent");
  CHECK(job.attempt("capture stream=s { launch node stream=s; sync }; launch k").out ==
        "cuCtxSynchronize gave 900\ncuStreamEndCapture gave 901\n");
  CHECK(job.log().column("gld_coherent") == Strings{"32768"});
}
