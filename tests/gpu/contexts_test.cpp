// Counting while contexts come and go.

#include "common/support/text.hpp"
#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

Strings each_engine() {
  return {"gld_incoherent", "gld_incoherent;" + serialize_counter(), "sm__warps_launched.sum"};
}

TEST_SUITE("alone" * doctest::skip(no_gpu())) {
  TEST_CASE("a reset beside a second context that has counted leaves the exit unharmed") {
    for (const std::string& options : each_engine()) {
      INFO(options);
      const GpuJob job(options);
      job.run(scenario("reset_beside_kept_context"));
      const std::vector<Log> logs = job.logs();
      REQUIRE(logs.size() == 2);
      check_probes_around(logs[0]);
      check_probe(logs[1], "between", {9});
      for (const Log& log : logs) check_nothing_lost(log);
    }
  }

  TEST_CASE("counting goes on after a context that ran nothing, and after a release that ends none") {
    for (const char* name : {"idle_context", "borrowed_context"}) {
      for (const std::string& options : each_engine()) {
        INFO(options);
        const GpuJob job(options);
        job.run(scenario(name));
        check_probes_around(job.log());
        check_nothing_lost(job.log());
        CHECK(job.log().warnings == Strings{});
      }
    }
  }

  TEST_CASE("a context that another thread destroys harms neither the exit nor the next") {
    for (const std::string& options : each_engine()) {
      INFO(options);
      const GpuJob not_current(options);
      not_current.run(scenario("destroyed_elsewhere", 1));
      check_probe(not_current.log(), "before", {3});
      CHECK(not_current.logs().at(1).where("method", "after").size() == 2);
      const GpuJob current(options);
      current.run(scenario("destroyed_elsewhere", 3));
      check_probe(current.logs().at(1), "after", {5, 6});
    }
  }

  TEST_CASE("counting goes on after the primary context's last release") {
    for (const auto& [options, value] : {std::pair<std::string, std::string>{"gld_coherent", "4"},
                                         {"gld_coherent;" + serialize_counter(), "4"},
                                         {"sm__warps_launched.sum", "1"}}) {
      const GpuJob job(options);
      job.run(scenario("released_context"));
      CHECK(job.logs().size() == 2);
      for (const Log& log : job.logs()) {
        INFO(log.text);
        CHECK(log.column(std::string(split(options, ";").front())) == Strings{value});
        CHECK(log.warnings == Strings{});
        check_nothing_lost(log);
      }
    }
  }
}

}  // namespace
}  // namespace cuprofile::test
