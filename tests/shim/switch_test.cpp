// Switching on and off, and the two ways of loading.
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

constexpr const char* self_inspection =
    "launch k; sync; status Threads SigCgt SigIgn SigBlk; library libcupti";

void check_that_nothing_happens(Job& job) {
  const Outcome outcome = job.attempt(self_inspection);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == Job().unset("CUDA_INJECTION64_PATH").attempt(self_inspection).out);
  CHECK(has(outcome.out, "not loaded"));
  CHECK(outcome.err == "");
  CHECK(job.files() == Strings{});
}

}  // namespace

TEST_CASE("off means no CUPTI, no thread, no file and no message") {
  Job job("nonsense;gld_coherent;nvtx");
  job.set("CUDA_PROFILE_CONFIG", "missing.cfg");
  SUBCASE("injected") {}
  SUBCASE("preloaded") { job.unset("CUDA_INJECTION64_PATH").preload(shim_library); }
  check_that_nothing_happens(job.unset("CUDA_PROFILE"));
  for (const char* off : {"", "0", "false", "NO", "Off"}) {
    CAPTURE(off);
    check_that_nothing_happens(job.set("CUDA_PROFILE", off));
  }
  check_that_nothing_happens(job.set("CUDA_PROFILE", "1").set("COMPUTE_PROFILE", "0"));
}

TEST_CASE("a rank outside `ranks` pays nothing") {
  Job job("ranks 0,4-7;gld_coherent");
  check_that_nothing_happens(job.as_rank(3));
  job.as_rank(5).run("launch k");
  CHECK(job.logs() == Strings{"app.rank5.csv"});
  CHECK(job.log("app.rank5.csv").notes["profiled_ranks"] == "0,4-7");
}

TEST_CASE("every spelling of on is on, in silence") {
  for (const char* on : {"1", "true", "YES", "On"}) {
    Job job;
    CHECK(job.set("CUDA_PROFILE", on).run("launch k") == Strings{});
    CHECK(job.log().methods() == Strings{"k"});
  }
}

TEST_CASE("any other value is off, with one message") {
  Job job;
  const Strings messages = job.set("CUDA_PROFILE", "2").run("launch k");
  CHECK(messages.size() == 1);
  CHECK(said_once(messages, "CUDA_PROFILE=2"));
  CHECK(job.files() == Strings{});
}

TEST_CASE("LD_PRELOAD loads the shim, alone or beside the injection") {
  Job job;
  job.preload(shim_library);
  SUBCASE("alone") { job.unset("CUDA_INJECTION64_PATH"); }
  SUBCASE("both") {}
  CHECK(job.run("launch k") == Strings{});
  CHECK(job.files() == Strings{"app.csv", "app.csv.yaml"});
  CHECK(job.log().methods() == Strings{"k"});
}

TEST_CASE("a preloaded shim leaves a program without CUDA alone") {
  Job job;
  job.unset("CUDA_INJECTION64_PATH").preload(shim_library);
  const Outcome outcome = job.attempt("library libcupti; exit 5");
  CHECK(outcome.status == 5);
  CHECK(outcome.out == "not loaded\n");
  CHECK(outcome.err == "");
  CHECK(job.files() == Strings{});
}

TEST_CASE("the variables are read when CUDA starts") {
  Job job;
  job.unset("CUDA_PROFILE");
  SUBCASE("injected") {}
  SUBCASE("preloaded") { job.unset("CUDA_INJECTION64_PATH").preload(shim_library); }
  job.run(
      "setenv CUDA_PROFILE=1 CUDA_PROFILE_LOG=early.csv; init; setenv CUDA_PROFILE_LOG=late.csv; launch k");
  CHECK(job.logs() == Strings{"early.csv"});
}

TEST_CASE("the default is key=value in profile.log") {
  Job job;
  job.unset("CUDA_PROFILE_CSV").unset("CUDA_PROFILE_LOG").run("launch k");
  CHECK(job.files() == Strings{"profile.log", "profile.log.yaml"});
  CHECK(job.log("profile.log").lines.at(0).starts_with("method=[ k ] "));
}

TEST_CASE("each COMPUTE_ variable wins over its twin") {
  Job job;
  write_file(job.path("old.cfg"), "gridsize\n");
  write_file(job.path("new.cfg"), "regperthread\n");
  job.set({{"CUDA_PROFILE_CONFIG", "old.cfg"}, {"COMPUTE_PROFILE_CONFIG", "new.cfg"}});
  job.set({{"COMPUTE_PROFILE_LOG", "later.log"}, {"COMPUTE_PROFILE_CSV", "0"}}).run("launch k");
  CHECK(job.logs() == Strings{"later.log"});
  CHECK(job.log("later.log").header.back() == "method,gputime,cputime,regperthread,occupancy");
  CHECK(job.log("later.log").lines.at(0).starts_with("method=["));
}

TEST_CASE("COMPUTE_PROFILE alone implies strict, with its log name") {
  Job job;
  job.unset("CUDA_PROFILE").unset("CUDA_PROFILE_LOG").set("COMPUTE_PROFILE", "1").run("launch k");
  CHECK(job.log("cuda_profile_0.log").header.back() == "method,gputime,cputime,occupancy");
}

TEST_CASE("a running shim handles, ignores and blocks no signal of the application's") {
  const auto user_signals = [](const Outcome& outcome) {
    Strings masks;  // glibc takes two signals above 31 for itself with the first thread.
    for (const std::string& line : lines_of(outcome.out)) masks.push_back(line.substr(line.size() - 7));
    return masks;
  };
  const std::string script = "launch k; sync; status SigCgt SigIgn SigBlk";
  const Strings bare = user_signals(Job().unset("CUDA_INJECTION64_PATH").attempt(script));
  CHECK(bare.size() == 3);
  CHECK(user_signals(Job(coalescing).attempt(script)) == bare);
}
