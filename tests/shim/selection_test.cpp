// Which launches are counted. The fake makes a counted kernel of 5 µs take 50.
#include <algorithm>

#include "common/support/text.hpp"
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// `C` for a counted row and `-` for another. It checks that exactly the counted ones are slowed.
std::string counted_rows(const Log& log) {
  std::string marks;
  for (auto row : log.rows) {
    const bool counted = !row["gld_coherent"].empty();
    marks += counted ? 'C' : '-';
    CHECK(row["gputime"] == (!counted ? "5.000"
                             : row.contains("warp_serialize") || row.contains("constant_serialize")
                                 ? "52.500"
                                 : "50.000"));
    if (counted) CHECK(row["gld_coherent"] == "32768");
  }
  return marks;
}

constexpr const char* three_kernels = "launch _Z5solvePf; launch _ZN4halo4packEi; launch _Z5SolvePd";

}  // namespace

TEST_CASE("counterkernels and skipkernels match the demangled name, case kept") {
  const Variables expected{{"counterkernels solve", "C--"},
                           {"counterkernels ^halo::pack\\(int\\)$", "-C-"},
                           {"counterkernels double;counterkernels halo", "-CC"},
                           {"skipkernels Solve|pack", "C--"},
                           {"counterkernels olve;skipkernels float", "--C"}};
  for (const auto& filter : expected) {
    CAPTURE(filter.first);
    Job job("gld_coherent;cta_launched;" + filter.first);
    job.run(three_kernels);
    const Log log = job.log();
    CHECK(counted_rows(log) == filter.second);
    CHECK(log.column("cta_launched") == Strings(3, "1024"));
    CHECK(log.notes.number("uncounted.filtered") ==
          std::count(filter.second.begin(), filter.second.end(), '-'));
  }
}

TEST_CASE("counterranks leaves the other ranks their columns and true times, and the hardware free") {
  Job job("gld_coherent;constant_serialize;counterranks 0,4-7");
  job.set("FAKE_GPU_DIR", job.path());
  const auto other = job.as_rank(3).start("launch k n=2; await go");
  REQUIRE(job.await_rows(2, "app.rank3.csv"));
  job.as_rank(4).run("launch k n=2");
  job.touch("go");
  finish(*other);
  CHECK(counted_rows(job.log("app.rank3.csv")) == "--");
  CHECK(counted_rows(job.log("app.rank4.csv")) == "CC");
  CHECK(job.log("app.rank4.csv").warnings == Strings{});
  CHECK(job.log("app.rank3.csv").columns == job.log("app.rank4.csv").columns);
  CHECK(job.log("app.rank3.csv").notes.number("uncounted.filtered") == 2);
}

TEST_CASE("countersample counts each kernel's first launch and every Nth after it") {
  Job job("gld_coherent;countersample 3");
  const Strings messages = job.run("repeat 7 { launch a; launch b }; launch c n=2");
  CHECK(counted_rows(job.log()) == "CC----CC----CCC-");
  CHECK(job.log().notes["counted"] == "7");
  CHECK(job.log().notes["uncounted.sampling"] == "9");
  CHECK(messages.size() == 1);
}

TEST_CASE("launches that sampling passes over overlap") {
  Job job("gld_coherent;countersample 100");
  job.run("launch a; launch b; launch a stream=a wait=1; launch b stream=b raise=1; sync");
  CHECK(job.log().size() == 4);
}

TEST_CASE("counterbudget counts every first launch, and reports an overrun") {
  Job job("gld_coherent;counterbudget 0.0001");
  const Strings messages = job.run("repeat 4 { launch a; launch b }");
  CHECK(counted_rows(job.log()) == "CC------");
  CHECK(job.log().notes["uncounted.sampling"] == "6");
  CHECK(job.log().notes.says("counterbudget"));
  CHECK(said_once(messages, "over"));
}

TEST_CASE("counterbudget goes on counting every kernel as the run goes on, and leaves most launches alone") {
  Job job("gld_coherent;counterbudget 20");
  const auto process = job.start("repeat { launch a n=50; launch b n=5; sleep 1 }");
  const auto counted = [&](const char* kernel) {
    return job.log().where("method", kernel).where("gld_coherent", "32768").size();
  };
  CHECK(eventually([&] { return counted("a") >= 5 && counted("b") >= 5; }, std::chrono::seconds(60)));
  const std::string marks = counted_rows(job.log());
  CHECK(std::count(marks.begin(), marks.end(), '-') > std::count(marks.begin(), marks.end(), 'C'));
}

TEST_CASE("once countermemory is spent, only new kernels are counted, and one message says why") {
  Job job("gld_coherent;countersample 2;countermemory 1K");
  const Strings messages = job.run("launch a n=6; launch b");
  CHECK(counted_rows(job.log()) == "C-----C");
  CHECK(job.log().notes["uncounted.sampling"] == "1");
  CHECK(job.log().notes["uncounted.memory"] == "4");
  CHECK(said_once(messages, "countermemory"));
}

TEST_CASE("counting every launch costs none of countermemory") {
  Job job("gld_coherent;countermemory 1K");
  job.run("repeat 3 { launch a; copy DtoH; launch b; sync }");
  CHECK(job.log().notes["counted"] == "6");
}

TEST_CASE("communication kernels are timed, not counted and not serialized") {
  for (const std::string name : {"_Z25ncclDevKernel_AllReduce_4P11ncclDevComm", "ncclKernel_SendRecv",
                                 "_Z24nvshmemi_barrier_kernelv"}) {
    Job job("gld_coherent");
    job.run(cuprofile::concat("launch k; launch ", name, " stream=a wait=1; launch ", name,
                              " stream=b raise=1; sync; launch k"));
    const Log log = job.log();
    CHECK(log.where("method", name).column("gld_coherent") == Strings{"", ""});
    CHECK(log.where("method", "k").column("gld_coherent") == Strings{"32768", "32768"});
    CHECK(log.notes["uncounted.communication"] == "2");
  }
}

TEST_CASE("countercommunication counts them too") {
  Job job("gld_coherent;countercommunication");
  job.run("launch ncclKernel_SendRecv");
  CHECK(counted_rows(job.log()) == "C");
}
