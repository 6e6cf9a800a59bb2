#include "tests/scripts/launchers.hpp"

using namespace cuprofile;
using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

std::string mpirun() {
  static const std::string name = find_launcher({"mpirun", "mpirun.openmpi"}, {"Open MPI"});
  return name;
}

/// Options that make Open MPI take a second loopback address for another node.
Words on_a_remote_node(const TempDir& dir) {
  return {"--mca", "plm_rsh_agent", stand_in_for_ssh(dir), "--mca", "oob_tcp_if_include",
          "lo",    "--host",        "127.0.0.2:2"};
}

}  // namespace

TEST_SUITE("Open MPI" * doctest::skip(mpirun().empty())) {
  TEST_CASE("each rank has a log of its own, whatever Slurm's variables say") {
    Variables variables = profiling();
    variables["SLURM_PROCID"] = "0";
    CHECK(logs_in(output_of(Words{mpirun(), "--oversubscribe", "-np", "2"} + check_command(), variables)) ==
          two_logs());
  }

  TEST_CASE("the wrapper hands remote ranks what they do not inherit") {
    const TempDir dir;
    const Words launch = Words{mpirun()} + on_a_remote_node(dir);
    const Words one_rank = Words{"-np", "1"} + print_variables();
    const Words two_ranks = Words{"-np", "2"} + print_variables();
    Variables variables = profiling();
    REQUIRE(output_of(launch + two_ranks, variables) == "||\n||\n");

    CHECK(output_of(Words{wrapper()} + launch + two_ranks, variables) == two_profiled_ranks());
    CHECK(output_of(Words{wrapper()} + launch + one_rank + Words{":"} + one_rank, variables) ==
          two_profiled_ranks());
    variables["OMPI_MCA_mca_base_env_list"] = "HOME";
    CHECK(output_of(Words{wrapper()} + launch + two_ranks, variables) == two_profiled_ranks());
  }

  TEST_CASE("cuprofile run needs nothing handed to it") {
    const TempDir dir;
    const Words ranks = {"-np", "2", command(), "run", "-o", "app.profile.csv"};
    CHECK(logs_in(output_of(Words{mpirun()} + on_a_remote_node(dir) + ranks + check_command(),
                            profiling())) == two_logs());
  }

  TEST_CASE("the wrapper ends as mpirun does") {
    CHECK(run({wrapper(), mpirun(), "-np", "1", "sh", "-c", "exit 7"}, profiling()).status == 7);
  }

  TEST_CASE("the doctor gives a line for each rank") {
    // mpirun would end the second rank as soon as the first has failed.
    const std::string out =
        output_of({mpirun(), "--oversubscribe", "-np", "2", "sh", "-c", R"("$0" doctor || true)", command()},
                  profiling());
    CHECK(lines_of(out).size() == 2);
    CHECK_HOLDS(out, "rank 0 on ");
    CHECK_HOLDS(out, "rank 1 on ");
  }
}
