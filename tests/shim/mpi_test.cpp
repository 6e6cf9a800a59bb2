// Four ranks on one GPU under the real mpirun.
#include <csignal>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

const std::string mpi_app = fake_directory("fake_mpi_app");
const bool lacks_mpi = !std::filesystem::exists(mpi_app) || !on_path("mpirun");

std::unique_ptr<Process> start_ranks(Job& job, const Strings& arguments) {
  job.set({{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
           {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
           {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
           {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
           {"OMPI_MCA_btl", "self,vader"},
           {"FAKE_GPU_DIR", job.path()}})
      .without_leak_check();
  Strings command{"mpirun", "-np", "4", mpi_app};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return std::make_unique<Process>(command, job.variables(), job.path());
}

const Strings rank_logs{"app.rank0.csv", "app.rank1.csv", "app.rank2.csv", "app.rank3.csv"};

}  // namespace

TEST_CASE("every rank has its log, with counters, and a second launch replaces them" *
          doctest::skip(lacks_mpi)) {
  Job job;
  job.set("CUDA_PROFILE_CONFIG", source_path("configs/coalescing.cfg"));
  for (const std::string kernel : {"strided_first", "strided_second"}) {
    const Outcome outcome = finish(*start_ranks(job, {"copy HtoD; launch " + kernel, "barrier"}));
    CHECK(outcome.status == 0);
    CHECK(said_once(lines_of(outcome.err), "countersample"));
    REQUIRE(job.logs() == rank_logs);
    for (int rank = 0; rank < 4; ++rank) {
      const Log log = job.log(rank_logs[rank]);
      CHECK(log.methods() == Strings{"memcpyHtoD", kernel});
      CHECK(log.column("gld_incoherent") == Strings{"", "229376"});
      CHECK(log.notes.number("rank") == rank);
      CHECK(log.notes["world_size"] == "4");
      CHECK(log.notes["run_id"] == job.log(rank_logs[0]).notes["run_id"]);
    }
  }
}

TEST_CASE("one rank gets the hardware counters, and the others shared_serialize" * doctest::skip(lacks_mpi)) {
  Job job("warp_serialize");
  CHECK(finish(*start_ranks(job, {"launch banks_constant; sync", "barrier"})).status == 0);
  int holders = 0;
  for (const std::string& name : rank_logs) {
    const Log log = job.log(name);
    if (log.warnings.empty()) {
      ++holders;
      CHECK(log.column("warp_serialize") == Strings{"761856"});
    } else {
      CHECK(log.warnings == Strings{"NV_Warning: Signal warp_serialize can not be profiled in this run."});
      CHECK(log.column("shared_serialize") == Strings{"507904"});
    }
  }
  CHECK(holders == 1);
}

TEST_CASE("a job that is aborted leaves four logs that ended early" * doctest::skip(lacks_mpi)) {
  Job job("gld_coherent");
  const auto launcher = start_ranks(job, {"launch k n=3; await go", "barrier", "abort"});
  for (const std::string& name : rank_logs) REQUIRE(job.await_rows(3, name));
  SUBCASE("MPI_Abort") {
    job.touch("go");
    CHECK(finish(*launcher).status == 7);
  }
  SUBCASE("the launcher is terminated") {
    kill(launcher->pid(), SIGTERM);
    CHECK(finish(*launcher).status != 0);
  }
  for (const std::string& name : rank_logs) {
    CHECK(job.log(name).column("gld_coherent") == Strings(3, "32768"));
    CHECK(job.log(name).notes["ended_in_order"] == "false");
  }
}
