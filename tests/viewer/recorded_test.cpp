// The logs that the shim wrote on a real GPU, in the real Visual Profiler.

#include "tests/unit/support.hpp"
#include "tests/viewer/nvvp.hpp"

namespace cuprofile::test {
namespace {

namespace fs = std::filesystem;

const fs::path recorded = source_path("examples/recorded");

TEST_CASE("the Visual Profiler shows every recorded log" * doctest::skip(!have_nvvp())) {
  std::vector<fs::path> logs;
  for (const auto& file : fs::recursive_directory_iterator(recorded)) {
    if (file.path().extension() == ".csv" && !contains(file.path().filename().string(), ".csv."))
      logs.push_back(file.path());
  }
  const std::vector<Timeline> timelines = import_each(logs);
  std::map<std::string, Timeline> by_name;
  for (std::size_t i = 0; i < logs.size(); ++i) {
    check_shows(timelines[i], logs[i]);
    by_name[logs[i].lexically_relative(recorded)] = timelines[i];
  }

  const auto first_launch = [&](const std::string& log, const std::string& name) {
    const Timeline& timeline = by_name.at(log);
    const auto found =
        std::find_if(timeline.begin(), timeline.end(), [&](const Interval& bar) { return bar.name == name; });
    REQUIRE_MESSAGE(found != timeline.end(), concat(log, " has no ", name));
    return *found;
  };
  for (int rank = 0; rank < 4; ++rank) {
    first_launch(concat("halo/app.profile.rank", rank, ".csv"), "diffuse(float const *, float*, bool)");
  }
  // Each of the 2^20 / 32 warps splits once, or none does.
  CHECK(first_launch("divergence_bad/app.profile.csv", "scramble_mixed(unsigned int*)")
            .counters.at("divergent_branch") == "32768");
  CHECK(first_launch("divergence_good/app.profile.csv", "scramble_sorted(unsigned int*)")
            .counters.at("divergent_branch") == "0");
}

}  // namespace
}  // namespace cuprofile::test
