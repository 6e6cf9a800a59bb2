// Counting with several contexts and GPUs in one process.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// Of each log, in the order of their names.
Strings counted_in(const Job& job) {
  Strings counted;
  for (const std::string& name : job.logs()) {
    CHECK(job.log(name).notes.total("lost") == 0);
    counted.push_back(job.log(name).notes["counted"]);
  }
  return counted;
}

}  // namespace

TEST_CASE("each GPU has its share of the sampled launches") {
  Job job("gld_coherent;countersample 10");
  job.set("FAKE_DEVICES", "2").run("repeat 50 { device 0; launch k; device 1; launch k }");
  CHECK(counted_in(job) == Strings{"5", "5"});
}

TEST_CASE("a GPU keeps its true times while another counts") {
  Job job("gld_coherent;skipkernels timed");
  job.set("FAKE_DEVICES", "2").run("repeat 3 { device 0; launch timed ns=900; device 1; launch k }");
  CHECK(job.log().column("gputime") == Strings{"0.900", "0.900", "0.900"});
}

TEST_CASE("contexts on one GPU take turns with its hardware counters") {
  for (const char* counter : {"active_cycles", "warp_serialize"}) {
    CAPTURE(counter);
    for (int scenario = 0; scenario < 4; ++scenario) {
      CAPTURE(scenario);
      const Strings scripts{"create; launch k; create; launch k; use 0; launch k; use 1; launch k",
                            "create; launch k n=2; device 0; launch k; reset; use 0",
                            "create; memset; device 0; launch k n=2",
                            "launch k n=2; release; device 0; launch k n=2"};
      const std::vector<Strings> counted{{"2", "2"}, {"2", "1"}, {"0", "2"}, {"2", "2"}};
      Job job(counter);
      const Strings messages = job.run(scripts[scenario]);
      CHECK(counted_in(job) == counted[scenario]);
      CHECK_FALSE(said_once(messages, "counting ends"));
    }
  }
}

TEST_CASE("a counted context that is destroyed while another is current ends counting, and harms nothing") {
  Job job("gld_coherent");
  CHECK(said_once(
      job.run("create; create; launch k; use 0; launch k n=2; use 1; destroy 0; launch k; create; launch k"),
      "counting ends"));
  CHECK(counted_in(job) == Strings{"1", "2", "0"});
}
