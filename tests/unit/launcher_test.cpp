#include <set>

#include "common/runs/identity.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

Launcher launcher_of(const Variables& variables) { return detect_launcher(environment_of(variables)); }

std::string run_of(const Variables& variables) {
  return identify_owner(launcher_of(variables), environment_of(variables)).run_id;
}

/// How many runs the processes of a shell script fall into. `$0` prints a process's run.
std::size_t runs_in(const std::string& script, std::size_t processes) {
  const Names ids = lines_of(run({"sh", "-c", script + "; true", build_path("tests/unit/print_run_id")}).out);
  REQUIRE(ids.size() == processes);
  return std::set(ids.begin(), ids.end()).size();
}

const Names rank_variables = {
    "RANK",           "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
    "FLUX_TASK_RANK", "PALS_RANKID",          "JSM_NAMESPACE_RANK",  "ALPS_APP_PE", "SLURM_PROCID"};

TEST_CASE("property: of any mix of inherited variables, the first in the documented order wins") {
  for (unsigned present = 0; present < 1U << rank_variables.size(); ++present) {
    Variables variables = {
        {"LOCAL_RANK", "0"}, {"WORLD_SIZE", "16"}, {"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "16"}};
    std::optional<unsigned> expected;
    for (unsigned i = 0; i < rank_variables.size(); ++i) {
      if ((present >> i & 1) == 0) continue;
      variables[rank_variables[i]] = concat(i);
      if (!expected) expected = i;
    }
    CAPTURE(present);
    CHECK(launcher_of(variables).rank == expected);
  }
}

TEST_CASE("the launcher's name, world size and job") {
  const Launcher launcher = launcher_of({{"OMPI_COMM_WORLD_RANK", "3"},
                                         {"OMPI_COMM_WORLD_SIZE", "4"},
                                         {"SLURM_PROCID", "0"},
                                         {"SLURM_JOB_ID", "4711"},
                                         {"SLURM_RESTART_COUNT", "2"}});
  CHECK(launcher.name == "Open MPI");
  CHECK(launcher.rank == 3U);
  CHECK(launcher.world_size == 4U);
  CHECK(launcher.job == "4711");
  CHECK(launcher.restart == 2);
  CHECK(launcher_of({{"PBS_JOBID", "12.server"}}).job == "12.server");
}

TEST_CASE("RANK counts only beside LOCAL_RANK and WORLD_SIZE") {
  CHECK_FALSE(launcher_of({{"RANK", "1"}}).rank.has_value());
  CHECK_FALSE(launcher_of({{"RANK", "1"}, {"WORLD_SIZE", "2"}}).rank.has_value());
  CHECK(launcher_of({{"RANK", "1"}, {"LOCAL_RANK", "1"}, {"PMI_RANK", "5"}}).rank == 5U);
}

TEST_CASE("SLURM_PROCID counts only in a step of more than one task") {
  const auto rank_in = [](const char* step, const char* tasks) {
    return launcher_of({{"SLURM_PROCID", "0"},
                        {"SLURM_NTASKS", "8"},
                        {"SLURM_STEP_ID", step},
                        {"SLURM_STEP_NUM_TASKS", tasks}})
        .rank;
  };
  CHECK_FALSE(rank_in("", "").has_value());
  CHECK_FALSE(rank_in("0", "1").has_value());
  CHECK(rank_in("0", "2") == 0U);
}

TEST_CASE("Hydra's rank beats the PMIx rank of the Slurm step around it") {
  const Launcher launcher =
      launcher_of({{"PMIX_RANK", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}, {"PMI_RANK", "2"}, {"PMI_SIZE", "3"}});
  CHECK(launcher.rank == 2U);
  CHECK(launcher.world_size == 3U);
}

TEST_CASE("in the shell of a step of one task, each command is a run") {
  const std::string shell =
      "export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 "
      "PMIX_NAMESPACE=slurm.pmix.7.0;";
  CHECK(runs_in(shell + "$0; $0", 2) == 2);
  CHECK(runs_in(shell + "PMI_RANK=0 PMI_SIZE=3 $0; PMI_RANK=0 PMI_SIZE=3 $0", 2) == 2);
}

TEST_CASE("the tasks of an array are one job") {
  CHECK(launcher_of({{"SLURM_JOB_ID", "13"}, {"SLURM_ARRAY_JOB_ID", "12"}}).whole_job == "12");
  CHECK(launcher_of({{"PBS_JOBID", "12[3].server"}}).whole_job == "12");
}

TEST_CASE("a value that is no rank is passed over") {
  for (const char* value : {"-1", "x", "3x", "../3", "99999999999"}) {
    CHECK(launcher_of({{"OMPI_COMM_WORLD_RANK", value}, {"PMI_RANK", "2"}}).rank == 2U);
  }
}

TEST_CASE("job, step and restart count identify a run, whatever the rank") {
  const auto slurm = [](const char* rank, const char* job, const char* step, const char* restart) {
    return run_of({{"SLURM_PROCID", rank},
                   {"SLURM_STEP_NUM_TASKS", "4"},
                   {"SLURM_JOB_ID", job},
                   {"SLURM_STEP_ID", step},
                   {"SLURM_RESTART_COUNT", restart}});
  };
  CHECK(slurm("0", "7", "3", "") == "job:7:3:0");
  CHECK(slurm("1", "7", "3", "") == "job:7:3:0");
  CHECK(slurm("0", "8", "4", "1") == "job:8:4:1");
}

TEST_CASE("two launches of mpirun in one step are two runs, and the id does not give its key away") {
  const auto open_mpi = [](const char* rank, const char* key) {
    return run_of({{"OMPI_COMM_WORLD_RANK", rank},
                   {"OMPI_MCA_orte_precondition_transports", key},
                   {"SLURM_STEP_ID", "0"}});
  };
  CHECK(open_mpi("0", "abcdef") == open_mpi("1", "abcdef"));
  CHECK(open_mpi("0", "abcdef") != open_mpi("0", "fedcba"));
  CHECK_FALSE(contains(open_mpi("0", "abcdef"), "abcdef"));
}

TEST_CASE("without a launcher each command is a run, and its forks belong to it") {
  CHECK(runs_in("$0; $0", 2) == 2);
  CHECK(runs_in("$0 fork", 2) == 1);
  CHECK(runs_in("$0 fork; $0 fork", 4) == 2);
}

TEST_CASE("the workers that Python's multiprocessing spawns belong to their parent's run") {
  CHECK(runs_in("$0 --multiprocessing-fork; $0 -c 'from multiprocessing.forkserver import main'", 2) == 1);
}

TEST_CASE("under a launcher that names no launch, a rank's processes are one run") {
  CHECK(runs_in("PMI_RANK=1 sh -c '$0; $0; true' $0", 2) == 1);
  CHECK(runs_in("PMI_RANK=1 $0; PMI_RANK=1 $0", 2) == 2);
}

TEST_CASE("the ranks of one torchrun agent are one run until it restarts them") {
  const std::string start = "LOCAL_RANK=0 WORLD_SIZE=2 TORCHELASTIC_RESTART_COUNT=";
  CHECK(runs_in(start + "0 RANK=0 $0; " + start + "0 RANK=1 $0", 2) == 1);
  CHECK(runs_in(start + "0 RANK=0 $0; " + start + "1 RANK=0 $0", 2) == 2);
}

}  // namespace
}  // namespace cuprofile::test
