#include "tests/scripts/launchers.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;

namespace {

std::string mpiexec() {
  static const std::string name = find_launcher({"mpiexec.mpich", "mpiexec.hydra", "mpiexec"}, {"HYDRA"});
  return name;
}

/// A launch of two ranks, with a second loopback address for another node.
Words launch_on_a_remote_node(const TempDir& dir) {
  return {mpiexec(), "-localhost", "127.0.0.1", "-launcher", "ssh", "-launcher-exec", stand_in_for_ssh(dir),
          "-hosts",  "127.0.0.2",  "-n",        "2"};
}

}  // namespace

TEST_SUITE("MPICH" * doctest::skip(mpiexec().empty())) {
  TEST_CASE("each rank has a log of its own") {
    const TempDir dir;
    CHECK(logs_of(launch_on_a_remote_node(dir)) == two_logs());
  }

  TEST_CASE("the wrapper hands ranks the shim even where they are to inherit nothing") {
    const TempDir dir;
    const Words launch = launch_on_a_remote_node(dir) + Words{"-genvnone"} + print_variables();
    REQUIRE(output_of(launch, profiling()) == "||\n||\n");
    CHECK(output_of(Words{wrapper()} + launch, profiling()) == two_profiled_ranks());
  }

  TEST_CASE("the wrapper ends as mpiexec does") {
    CHECK(run({wrapper(), mpiexec(), "-localhost", "127.0.0.1", "-n", "1", "sh", "-c", "exit 7"}, profiling())
              .status == 7);
  }
}
