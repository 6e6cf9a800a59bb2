#include "tests/check/command.hpp"
#include "tests/fake/fake.hpp"

namespace cuprofile::test {
namespace {

std::string crashing() { return build_path("tests/check/crashing"); }

TEST_CASE("a libcupti that crashes is named, by every command that opens one") {
  for (const Names& command : {Names{"check", "--chip", "H100"}, Names{"counters", "--chip", "H100"},
                               Names{"counters", "--chip", "H100", "--metrics"}, Names{"doctor"}}) {
    const Outcome outcome = run_cuprofile(command, {{"CUPROFILE_CUPTI", crashing()}});
    CHECK(outcome.status > 0);
    CHECK_CONTAINS(outcome.out + outcome.err, crashing() + "/libcupti.so.13 (it crashes");
  }
}

TEST_CASE("the same with SIGCHLD ignored") {
  const Outcome outcome =
      run({"bash", "-c", R"(trap '' CHLD; exec "$0" check --chip H100)", build_path("bin/cuprofile")},
          {{"CUPROFILE_CUPTI", crashing()}});
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, "it crashes");
}

TEST_CASE("the search goes on after a libcupti that crashes") {
  Variables variables = on_fake_gpu();
  variables["LD_LIBRARY_PATH"] = concat(crashing(), ":", variables["LD_LIBRARY_PATH"]);
  const Outcome outcome = run({build_path("bin/cuprofile"), "check", "--chip", "H100"}, variables);
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
}

}  // namespace
}  // namespace cuprofile::test
