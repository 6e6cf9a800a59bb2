#include "tests/scripts/launchers.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

bool can_start_slurm() {
  return std::filesystem::exists("/usr/sbin/slurmd") && std::filesystem::exists("/usr/sbin/slurmctld") &&
         run({"unshare", "--net", "--pid", "--uts", "--mount-proc", "--fork", "true"}).status == 0;
}

Words with_slurm() { return {source("tests/scripts/with_slurm.sh")}; }

std::string beside_slurm(const Words& words, const Variables& variables = profiling()) {
  return output_of(with_slurm() + words, variables);
}

}  // namespace

TEST_SUITE("Slurm" * doctest::skip(!can_start_slurm())) {
  TEST_CASE("each task of a step has a log of its own, and a lone task keeps the plain name") {
    CHECK(logs_of(with_slurm() + Words{"srun", "-n", "2"}) == two_logs());
    CHECK(logs_of(with_slurm() + Words{"srun", "-n", "1"}) == Names{"app.profile.csv"});
  }

  TEST_CASE("a batch script is no rank, and knows its job") {
    const TempDir dir;
    write_script(dir / "job", "exec \"$@\"");
    Variables variables = profiling();
    variables["CUDA_PROFILE_LOG"] = "job%j.csv";
    CHECK(logs_of(with_slurm() + Words{"sbatch", "--wait", "-n", "2", dir / "job"}, variables) ==
          Names{"job1.csv"});
  }

  TEST_CASE("the batch example leaves a log for each task, and the report") {
    const TempDir dir;
    output_of(with_slurm() +
                  Words{"sbatch", "--wait", source("examples/profile.sbatch"), fake_app, "launch strided"},
              on_fake_gpu({{"PATH", path("bin") + ":/usr/bin:/bin"}}), dir.path());
    CHECK(names_in(dir / "profile.1", ".csv") ==
          Names{"app.rank0.csv", "app.rank1.csv", "app.rank2.csv", "app.rank3.csv"});
    CHECK_HOLDS(read_file(dir / "slurm-1.out"), "12.5");  // The load efficiency, in percent.
  }

  TEST_CASE("the wrapper hands tasks the shim even where they are to inherit nothing") {
    const Words tasks = Words{"-n", "2"} + print_variables();
    REQUIRE(beside_slurm(Words{"srun", "--export=NONE"} + tasks) == "||\n||\n");
    CHECK(beside_slurm(Words{wrapper(), "srun", "-p", "test", "--export=NONE"} + tasks) ==
          two_profiled_ranks());

    Variables as_after_sbatch = profiling();
    as_after_sbatch["SLURM_EXPORT_ENV"] = "NONE";
    CHECK(beside_slurm(Words{wrapper(), "srun"} + tasks, as_after_sbatch) == two_profiled_ranks());
  }

  TEST_CASE("the wrapper leaves the program's own arguments alone") {
    CHECK(beside_slurm({wrapper(), "srun", "--export", "HOME", "/bin/echo", "--export=NONE", "a  b"}) ==
          "--export=NONE a  b\n");
  }
}
