// Graphs whose number of records does not follow from their nodes.

#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

TEST_SUITE("shared" * doctest::skip(no_gpu())) {
  TEST_CASE("a graph's loop between start and stop has a row for each round") {
    for (const std::string& counters : {std::string(), coalescing}) {
      INFO(counters);
      const GpuJob job("enableonstart 0;" + counters);
      job.run(scenario("while_graph_in_window"));
      const Log log = job.log();
      INFO(log.lines);
      CHECK(log.where("method", "between").size() == 5);
      CHECK(log.where("method", "count_down").size() == 5);
      check_nothing_lost(log);
    }
  }

  TEST_CASE("a graph without work for the GPU is neither lost nor unfinished") {
    for (const std::string& counters : {std::string(), coalescing}) {
      INFO(counters);
      const GpuJob job(counters);
      job.run(scenario("graphs_without_gpu_work"));
      CHECK(job.log().where("method", "between").size() == 0);
      check_probes_around(job.log());
      check_nothing_lost(job.log());
    }
  }
}

}  // namespace
}  // namespace cuprofile::test
