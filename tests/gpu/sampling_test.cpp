#include <nlohmann/json.hpp>

#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

nlohmann::json activities_of_bounds(GpuJob& job) {
  job.run({in_build("examples/bounds")});
  CHECK(job.log().notes.total("lost") == 0);
  return nlohmann::json::parse(run({in_build("bin/cuprofile"), "report", "--json", job.path(".")}).out)
      .at("activities");
}

nlohmann::json kernel(const nlohmann::json& activities, const std::string& name) {
  const auto found = std::find_if(activities.begin(), activities.end(), [&](const nlohmann::json& activity) {
    return has(activity.at("name"), name);
  });
  REQUIRE_MESSAGE(found != activities.end(), name);
  return *found;
}

TEST_SUITE("alone" * doctest::skip(no_gpu())) {
  TEST_CASE("the overview tells what bounds each kernel, also beside SASS counters") {
    for (const char* options : {"", "branch;countersample 1000"}) {
      GpuJob job(options);
      job.set("CUDA_PROFILE_CONFIG", "overview");
      const nlohmann::json activities = activities_of_bounds(job);
      for (const auto& [name, bound] : {std::pair{"stream_through", "memory"},
                                        {"iterate(", "compute"},
                                        {"chase", "latency"},
                                        {"iterate_in_few", "size"}})
        CHECK_MESSAGE(kernel(activities, name)["gpu_metrics"]["bound"] == bound, options);
    }
  }

  TEST_CASE("a pointer chase stalls on its load") {
    GpuJob job("stalls");
    CHECK(kernel(activities_of_bounds(job), "chase")["stalls"]["long_scoreboard"].get<double>() > 0.9);
  }
}

}  // namespace

}  // namespace cuprofile::test
