#include <csignal>

#include "tests/fake/fake.hpp"
#include "tests/support/built.hpp"

using namespace cuprofile;
using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

Outcome profile(const TempDir& dir, const Words& options, const std::string& script,
                const Variables& variables = {}) {
  return run(Words{command(), "run"} + options + Words{fake_app, script}, on_fake_gpu(variables), dir.path());
}

}  // namespace

TEST_CASE("without a report, run only leaves the log, with the counters asked for") {
  const TempDir dir;
  const Outcome outcome =
      profile(dir, {"--csv", "--strict", "-o", "a.csv", "--events", "branch,divergent_branch"},
              "launch diverge; exit 3");
  CHECK(outcome.status == 3);
  const Words lines = lines_of(read_file(dir / "a.csv"));
  REQUIRE(lines.size() == 7);
  CHECK(lines[5] == "method,gputime,cputime,occupancy,branch,divergent_branch");
  CHECK(lines[6].ends_with(",24576,8192"));
}

TEST_CASE("the summary goes to stderr, and the program's output and status stay its own") {
  const TempDir dir;
  const Outcome outcome = profile(dir, {"--summary", "--csv"}, "launch relax n=3 us=7; print done; exit 3");
  CHECK(outcome.status == 3);
  CHECK(outcome.out == "done\n");
  CHECK(outcome.err.starts_with("name,calls,total_us,mean_us,min_us,max_us"));
  CHECK_HOLDS(outcome.err, "\nrelax,3,21.000,7.000,7.000,7.000");
}

TEST_CASE("the summary is of the program's own logs") {
  const TempDir dir;
  profile(dir, {"-o", "app.%p.log"}, "launch earlier");
  const Outcome outcome =
      run({command(), "run", "-s", "-o", "app.%p.log", "sh", "-c",
           R"(cd /; "$0" 'launch first; sleep 100'; "$0" 'launch second; sleep 100'; true)", fake_app},
          on_fake_gpu(), dir.path());
  CHECK_HOLDS(outcome.err, "first");
  CHECK_HOLDS(outcome.err, "second");
  CHECK_FALSE(contains(outcome.err, "earlier"));
}

TEST_CASE("the summary finds a log that the program named itself") {
  const TempDir dir;
  CHECK_HOLDS(profile(dir, {"-s"}, "setenv CUDA_PROFILE_LOG=own.txt; launch relax").err, "relax");
}

TEST_CASE("a program that is killed still gets its summary") {
  const TempDir dir;
  const Outcome outcome = profile(dir, {"-s"}, concat("launch relax; sync; kill ", SIGTERM));
  CHECK(outcome.signal == SIGTERM);
  CHECK_HOLDS(outcome.err, "relax");
}

TEST_CASE("nvprof's --print- flags give their tables, in --log-file") {
  const TempDir dir;
  CHECK(profile(dir, {"--print-gpu-trace", "--log-file", "out/trace.txt"}, "launch relax grid=77 regs=41")
            .err.empty());
  const std::string trace = read_file(dir / "out/trace.txt");
  CHECK_HOLDS(trace, "77");
  CHECK_HOLDS(trace, "41");
  CHECK_HOLDS(profile(dir, {"--print-api-summary", "--log-file", "%1"}, "launch relax via=runtime").out,
              "cudaLaunchKernel");
  CHECK_HOLDS(profile(dir, {"-s", "--nvtx"}, "range forward { launch relax }").err, "forward");
}

TEST_CASE("if nothing was recorded, run says why") {
  const TempDir dir;
  write_file(dir / "file", "");
  const auto check = [&](const Words& options, const std::string& script, const std::string& reason) {
    const Outcome outcome = profile(dir, Words{"-s"} + options, script);
    CHECK(outcome.status == 0);
    CHECK_HOLDS(outcome.err, "nothing was recorded: " + reason);
  };
  check({}, "print idle", "the program did no work on a GPU");
  check({"--profile-from-start", "off"}, "launch relax", "rows begin at cudaProfilerStart");
  check({"--devices", "1"}, "launch relax", "the program did no work on the devices that were chosen");
  check({"-o", "file/log"}, "launch relax", "the log cannot be written");
  check({"-o", "/dev/stdout"}, "launch relax", "a log that goes to /dev/stdout cannot be read back");
}
