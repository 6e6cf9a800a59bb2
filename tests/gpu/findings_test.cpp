// Each example about timing: the bad variant gets its finding, and the good one does not.

#include "common/support/text.hpp"
#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

std::string report_of(Strings command, const std::string& variant, const std::string& options) {
  GpuJob job(options);
  job.set("CUDA_PROFILE_CONFIG", in_build("share/cuprofile/configs/timeline.cfg"));
  command.push_back(variant);
  job.run(command);
  const Outcome report = run({in_build("bin/cuprofile"), "report", "--json", job.path(".")});
  REQUIRE(report.status == 0);
  return report.out;
}

/// Returns the good variant's report.
std::string check_example(const std::string& kind, Strings launcher = {}, const std::string& options = "") {
  launcher.push_back(in_build("examples/" + kind));
  const std::string finding = concat(R"({"kind":")", kind, "\"");
  const std::string bad = report_of(launcher, "bad", options);
  CHECK_MESSAGE(contains(bad, finding), bad);
  std::string good = report_of(launcher, "good", options);
  CHECK_MESSAGE(!contains(good, finding), good);
  return good;
}

TEST_SUITE("alone" * doctest::skip(no_gpu())) {
  TEST_CASE("idle gaps, tiny launches and pageable copies are found, and their cures leave no finding") {
    for (const char* kind : {"idle_gap", "launch_bound", "pageable_copies"}) {
      const std::string good = check_example(kind);
      CHECK_MESSAGE(!contains(good, "\"cure\""), good);
    }
  }

  TEST_CASE("a shared GPU and a late rank are found" * doctest::skip(no_gpu() || !on_path("mpirun"))) {
    check_example("shared_gpu", {"mpirun", "-np", "2"});
    check_example("late_rank", {"mpirun", "-np", "2", in_build("bin/cuprofile-launch")}, "mpitrace");
  }
}

}  // namespace
}  // namespace cuprofile::test
