// The main job: four MPI ranks share a GPU, each with a log that has the coalescing counters.

#include "common/support/text.hpp"
#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

TEST_SUITE("shared" * doctest::skip(no_gpu() || !on_path("mpirun"))) {
  TEST_CASE("four ranks share a GPU, and all count") {
    GpuJob job;
    job.set("CUDA_PROFILE_LOG", "app.profile.csv");
    job.set("CUDA_PROFILE_CONFIG", in_build("share/cuprofile/configs/coalescing.cfg"));
    const Outcome outcome = job.run({"mpirun", "-np", "4", in_build("examples/halo")});
    CHECK_MESSAGE(lines_of(outcome.err).size() == 1, outcome.err);
    for (int rank = 0; rank < 4; ++rank) {
      const Log log = job.log(concat("app.profile.rank", rank, ".csv"));
      CHECK(log.sum("gld_incoherent") > 0);
      CHECK(log.notes.total("uncounted") == 0);
      check_nothing_lost(log);
    }
    const Notes notes = job.logs().at(0).notes;
    MESSAGE("CUPTI ", notes["versions.cupti"], ", ", notes["libcupti"]);
    CHECK(run({in_build("bin/cuprofile"), "report", job.path(".")}).status == 0);
  }
}

}  // namespace
}  // namespace cuprofile::test
