#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

/// What the build says about a counter map with this entry on its third line.
std::string complaint_about(const std::string& entry) {
  const TempDir dir;
  write_file(
      dir / "map.yaml",
      concat("retired: []\ncounters:\n  - {meaning: m, unit: u, ", entry,
             "}\n  - {name: other, meaning: m, unit: u, launch: blocks}\ncommunication_kernels: []\n"));
  const Outcome outcome =
      run({build_path("common/compile_catalog"), "map.yaml", "tables.inc"}, {}, dir.path());
  CHECK((outcome.status == 0) == std::filesystem::exists(dir / "tables.inc"));
  return outcome.err;
}

TEST_CASE("a slip in the counter map stops the build, with its line") {
  CHECK(complaint_about("name: a, hardware: sm__a.sum").empty());
  CHECK(complaint_about("name: a, hardwear: sm__a.sum") == "map.yaml: line 3: unknown key 'hardwear'\n");
  CHECK_CONTAINS(complaint_about("name: a"), "give either 'launch'");
  CHECK_CONTAINS(complaint_about("name: a, launch: grids"), "must be blocks, warps or threads");
  CHECK_CONTAINS(complaint_about("name: a, sass: {subtract: [x]}"), "'add' is missing");
  CHECK_CONTAINS(complaint_about("name: a, launch: warps, fallback: b"), "fallback is no counter");
  CHECK_CONTAINS(complaint_about("name: other, launch: warps"), "line 4: this name is taken");
}

TEST_CASE("every counter's name works as a config line, and is no column's or option's") {
  for (const CounterInfo& counter : counter_catalog()) {
    const std::string name(counter.name);
    CHECK(plan_counters(config_of(name)).names() == Names{name});
    CHECK_MESSAGE(!find_column(name), name);
    CHECK_MESSAGE(find_retired_counter(name) == nullptr, name);
  }
}

}  // namespace
}  // namespace cuprofile::test
