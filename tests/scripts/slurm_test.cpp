#include "tests/scripts/launchers.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

bool can_start_slurm() {
  return std::filesystem::exists("/usr/sbin/slurmd") && std::filesystem::exists("/usr/sbin/slurmctld") &&
         run({"unshare", "--net", "--pid", "--uts", "--mount-proc", "--fork", "true"}).status == 0;
}

std::string beside_slurm(const Words& words, const Variables& variables = profiling(),
                         const std::filesystem::path& cwd = ".") {
  return output_of(Words{source("tests/scripts/with_slurm.sh")} + words, variables, cwd);
}

}  // namespace

TEST_SUITE("Slurm" * doctest::skip(!can_start_slurm())) {
  TEST_CASE("each task of a step has a log of its own, and a lone task keeps the plain name") {
    CHECK(logs_in(beside_slurm(Words{"srun", "-n", "2"} + check_command())) == two_logs());
    CHECK(logs_in(beside_slurm(Words{"srun", "-n", "1"} + check_command())) == Names{"app.profile.csv"});
  }

  TEST_CASE("a batch script is no rank, and knows its job") {
    const TempDir dir;
    Variables variables = profiling();
    variables["CUDA_PROFILE_LOG"] = "job%j.csv";
    beside_slurm(
        {"sbatch", "--wait", "-n", "2", "-o", "out", "--wrap", cuprofile::join(check_command(), " ")},
        variables, dir.path());
    CHECK(logs_in(read_file(dir / "out")) == Names{"job1.csv"});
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
