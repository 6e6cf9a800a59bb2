#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

std::string findings_in(const Arguments& arguments) {
  Arguments command = {"report", "--all"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const std::string text = cuprofile(command).out;
  REQUIRE(contains(text, "Counters per launch"));
  std::vector<std::string> titles;
  for (const std::string& line : lines_of(text.substr(std::min(text.find("\nFindings\n"), text.size())))) {
    if (!line.empty() && is_digit(line[0])) titles.push_back(line.substr(0, line.find('(')));
  }
  return join(titles, "; ");
}

/// For one launch of 8,192 warps.
std::string findings_for(const std::map<std::string, std::uint64_t>& counters,
                         const Arguments& options = {}) {
  const TempDir dir;
  LogShape shape{.options = options};
  std::vector<std::uint64_t> values;
  for (const auto& [name, value] : counters) {
    shape.counters.push_back(name);
    values.push_back(value);
  }
  MadeLog(dir / "a.csv", shape).kernel("k", 0, 1000, values);
  return findings_in({dir.path()});
}

TEST_CASE("each kind of waste is found, and a harmless amount of it is not") {
  CHECK(findings_for({{"gld_coherent", 32768}, {"gld_incoherent", 229376}}) == "1. Uncoalesced loads in k");
  CHECK(findings_for({{"gld_coherent", 32768}, {"gld_incoherent", 8192}}).empty());
  CHECK(findings_for({{"gst_coherent", 32768}, {"gst_incoherent", 229376}}) == "1. Uncoalesced stores in k");
  CHECK(findings_for({{"branch", 16384}, {"divergent_branch", 8192}}) == "1. Divergent branches in k");
  CHECK(findings_for({{"branch", 16384}, {"divergent_branch", 1}}).empty());
  CHECK(findings_for({{"warp_serialize", 507904}}) == "1. Bank conflicts in k");
  CHECK(findings_for({{"shared_serialize", 100}, {"shared_load", 8192}, {"shared_store", 8192}}).empty());
  CHECK(findings_for({{"shared_serialize", 100}}, {"gridsize3d", "threadblocksize"}).empty());
  CHECK(findings_for({{"warp_serialize", 253952}, {"constant_serialize", 253952}}) ==
        "1. Constant memory conflicts in k");
  CHECK(findings_for({{"local_load", 8192}, {"local_store", 524288}, {"instructions", 2'000'000}}) ==
        "1. Local memory traffic in k");
  CHECK(findings_for({{"local_load", 8192}, {"local_store", 8192}, {"instructions", 2'000'000}}).empty());
}

TEST_CASE("the examples' bad variants get their finding and its line, and the good ones none") {
  const std::string recorded = built::source("examples/recorded/");
  struct Example {
    std::string name;
    std::string finding;
    std::string code;  ///< On the line that it names.
  };
  for (const Example& example :
       {Example{"coalescing", "1. Uncoalesced loads in weigh_strided", "particles[i].mass"},
        Example{"divergence", "1. Divergent branches in scramble_mixed", "if (item % 2 == 1)"},
        Example{"bank_conflicts", "1. Bank conflicts in transpose_conflicting", "tile[threadIdx.x][column]"},
        Example{"local_memory", "1. Local memory traffic in tally_in_local_memory", "++tally["}}) {
    CHECK(findings_in({recorded + example.name + "_good"}) == "");
    CHECK(findings_in({recorded + example.name + "_bad"}) == example.finding);

    const std::string text = cuprofile({"report", recorded + example.name + "_bad"}).out;
    const std::string file = "examples/" + example.name + ".cu";
    const std::size_t place = text.find("Where: " + file + ":");
    REQUIRE(place != std::string::npos);
    const std::size_t line = std::stoul(text.substr(text.find(".cu:", place) + 4));
    CHECK_HOLDS(lines_of(read_file(built::source(file))).at(line - 1), example.code);
    CHECK_HOLDS(text.substr(0, place), concat(".cu:", line, " "));
  }
  CHECK(findings_in({recorded + "halo", "--times", recorded + "halo_times"}) ==
        "1. Uncoalesced loads in diffuse; 2. Uncoalesced stores in diffuse");
  CHECK(findings_in({recorded + "halo_fixed", "--times", recorded + "halo_fixed_times"}) == "");
}

TEST_CASE("findings rank by the time at stake, and without true times by wasted work") {
  const TempDir dir;
  MadeLog(dir / "counted/a.csv", coalescing_shape)
      .kernel("wasteful", 0, 1000, {100, 900, 0, 0})
      .kernel("long", 0, 9000, {100, 100, 0, 0});
  MadeLog(dir / "timed/a.csv").kernel("wasteful", 0, 100).kernel("long", 0, 900);
  CHECK(findings_in({dir / "counted"}) == "1. Uncoalesced loads in wasteful; 2. Uncoalesced loads in long");
  CHECK(findings_in({dir / "counted", "--times", dir / "timed"}) ==
        "1. Uncoalesced loads in long; 2. Uncoalesced loads in wasteful");
}

}  // namespace
}  // namespace cuprofile::test
