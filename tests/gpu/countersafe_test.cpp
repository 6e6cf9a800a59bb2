// With `countersafe`, a job whose kernels wait for the host or for each other finishes. These need the GPU to
// themselves: another process's time slice could make a trial run out of time.

#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

struct Engine {
  std::string counter;
  std::string of_six_blocks;
};

const std::vector<Engine> engines{{"gld_incoherent", "1344"}, {"sm__warps_launched.sum", "48"}};

TEST_SUITE("alone" * doctest::skip(no_gpu())) {
  TEST_CASE("countersafe counts every launch of a kernel but its trial") {
    const GpuJob job("countersafe;gld_incoherent");
    job.run(scenario("strided", 4));
    CHECK(job.log().column("gld_incoherent") == Strings{"", "229376", "229376", "229376"});
    CHECK(job.log().notes.number("uncounted.trial") == 1);
    CHECK(job.log().notes.total("uncounted") == 1);
  }

  TEST_CASE("countersafe never counts a kernel that holds its stream until the host has queued more") {
    for (const Engine& engine : engines) {
      const GpuJob job("countersafe;" + engine.counter);
      job.run(scenario("gated_benchmark", 3));
      const Log log = job.log();
      INFO(log.text, read_file(job.path("app.csv.yaml")));
      CHECK(log.where("method", "gate").column(engine.counter) == Strings{"", "", ""});
      CHECK(log.notes.number("uncounted.may_wait") >= 2);
      CHECK(log.where("method", "between").size() == 3);
      CHECK(log.where("method", "after").column(engine.counter) == Strings{"", engine.of_six_blocks});
      check_nothing_lost(log);
    }
  }

  TEST_CASE("countersafe never counts a kernel that waits for a later one") {
    for (const Engine& engine : engines) {
      const GpuJob job("countersafe;" + engine.counter);
      job.run(scenario("kernel_waits_for_kernel"));
      const Log log = job.log();
      INFO(log.text, read_file(job.path("app.csv.yaml")));
      CHECK(log.size() == 10);
      CHECK(log.where("method", "waiter").column(engine.counter) == Strings(5, ""));
      CHECK(log.notes.number("uncounted.may_wait") >= 4);
    }
  }
}

}  // namespace
}  // namespace cuprofile::test
