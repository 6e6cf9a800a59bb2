// Counters never deadlock a job in silence.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

TEST_CASE("a launch that earlier work waits for goes uncounted") {
  const Strings waiters{"ncclKernel_AllReduce", "skipped"};
  in_parallel(2 * waiters.size(), [&](std::size_t i) {
    const std::string& waiter = waiters[i / 2];
    Job job(std::string("skipkernels skipped;gld_coherent") + (i % 2 == 0 ? "" : ";constant_serialize"));
    job.run("launch k; launch " + waiter +
            " stream=a wait=1; launch helper stream=b n=50; launch raiser stream=b raise=1; sync; launch k");
    const Log log = job.log();
    CHECK(log.size() == 54);
    CHECK(log.where("method", "raiser").column("gputime") == Strings{"5.000"});
    CHECK(log.where("method", "k").column("gld_coherent") == Strings{"32768", "32768"});
    CHECK(log.notes["uncounted.not_alone"] == "51");
  });
}

TEST_CASE("earlier work that makes progress is waited for, however long") {
  Job job("gld_coherent;skipkernels earlier");
  job.run("launch earlier n=60 us=50000; launch k");
  CHECK(job.log().where("method", "k").column("gld_coherent") == Strings{"32768"});
}

TEST_CASE("a counted kernel that waits for a later one goes on, or is named with the line that excludes it") {
  const Strings counters{"gld_coherent", "active_cycles"};
  in_parallel(counters.size(), [&](std::size_t i) {
    CAPTURE(counters[i]);
    const std::string script =
        "launch _Z6waiterIiEvPT_ stream=a wait=1; launch raiser stream=b raise=1; sync";
    Job job(counters[i]);
    const auto process = job.start(script);
    REQUIRE(eventually([&] { return has(process->err(), "skipkernels "); }, std::chrono::seconds(60)));
    const std::string message = process->err();
    CHECK(has(message, "waiter<int>"));
    CHECK(eventually([&] { return job.log().notes["unfinished.method"] == "_Z6waiterIiEvPT_"; }));

    const std::size_t line = message.find("skipkernels ");
    const std::string advice = message.substr(line, message.find_first_of("'\n", line) - line);
    CAPTURE(advice);
    Job advised(counters[i] + ";" + advice);
    advised.run(script);
    CHECK(advised.log().size() == 2);
  });
}

TEST_CASE("a counted kernel may wait for the host") {
  Job job("gld_coherent");
  job.run("launch waiter wait=1; raise 1; sync");
  CHECK(job.log().column("gld_coherent") == Strings{"32768"});
}
