#include <set>

#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

LogName name_of(std::string_view pattern, std::optional<unsigned> rank, const Variables& variables = {}) {
  return {pattern, {rank, "node7.example", "4711", 42}, true, environment_of(variables)};
}

std::string path_of(std::string_view pattern, std::optional<unsigned> rank, const Variables& variables = {}) {
  return name_of(pattern, rank, variables).path(0, true).text();
}

TEST_CASE("placeholders") {
  CHECK(name_of("%d_%p_%r_%h_%j_%q{USER}_100%%", 3, {{"USER", "ada"}}).path(2, false).text() ==
        "2_42_3_node7.example_4711_ada_100%");
  CHECK(path_of("app%r.log", std::nullopt) == "app0.log");
  CHECK(path_of("a%q{UNSET}b.log", std::nullopt) == "ab.log");
  CHECK(path_of("%%d.log", std::nullopt) == "%d.log");
  CHECK(path_of("%q{A}.log", std::nullopt, {{"A", "%p"}}) == "%p.log");
}

TEST_CASE("what is no placeholder stays as typed, and is listed") {
  const LogName name = name_of("a%sb%q{OPEN.log%", std::nullopt);
  CHECK(name.path(0, true).text() == "a%sb%q{OPEN.log%");
  CHECK(name.unknown_placeholders() == Names{"%s", "%q", "%"});
}

TEST_CASE("the rank goes before the last extension, or at the end") {
  CHECK(path_of("app.profile.csv", 3) == "app.profile.rank3.csv");
  CHECK(path_of("app.profile.csv", 0) == "app.profile.rank0.csv");
  CHECK(path_of("app.profile.csv", std::nullopt) == "app.profile.csv");
  CHECK(path_of("profile", 3) == "profile.rank3");
  CHECK(path_of("out.d/profile", 3) == "out.d/profile.rank3");
  CHECK(path_of("out/.hidden", 3) == "out/.hidden.rank3");
  CHECK(path_of("log_%h", 3) == "log_node7.example.rank3");
  CHECK(path_of("cuda_profile_%d.log", 3) == "cuda_profile_0.rank3.log");
}

TEST_CASE("the rank is left out only where the user has plainly told ranks apart") {
  for (const std::string name : {"app.3.csv", "app_rank003.csv", "app.03", "RANK3.log", "rank3_of4.csv"}) {
    CHECK(path_of(name, 3) == name);
  }
  CHECK(path_of("%r/app.csv", 3) == "3/app.csv");
  CHECK(path_of("app.%q{PMI_RANK}.csv", 3, {{"PMI_RANK", "3"}}) == "app.3.csv");
  CHECK(path_of("app.rank0.csv", 0) == "app.rank0.csv");

  for (const std::string stem :
       {"run_3", "dt0.3", "app.13", "app.30", "app.3d", "rank31", "rank3/app", "3"}) {
    CHECK(path_of(stem + ".csv", 3) == stem + ".rank3.csv");
  }
  CHECK(name_of("app.%d.csv", 3).path(3, true).text() == "app.3.rank3.csv");
  CHECK(path_of("app.%p.csv", 42) == "app.42.rank42.csv");
}

TEST_CASE("later contexts add their number after the rank, unless the name has %d") {
  CHECK(name_of("profile.log", 3).path(1, false).text() == "profile.rank3.ctx1.log");
  CHECK(name_of("profile.log", 3).path(1, true).text() == "profile.rank3.log");
  CHECK(name_of("profile.log", std::nullopt).path(0, false).text() == "profile.ctx0.log");
  CHECK(name_of("p%d.log", std::nullopt).path(1, false).text() == "p1.log");
  CHECK(name_of("p%d.log", 3).names_contexts());
  CHECK_FALSE(name_of("p%%d.log", 3).names_contexts());
  CHECK(name_of("/dev/stderr", 3).as_given(1) == "/dev/stderr");
}

TEST_CASE("a placeholder's value cannot leave the directory") {
  const auto with = [](const char* pattern, const char* value) {
    return path_of(pattern, std::nullopt, {{"V", value}});
  };
  CHECK(with("logs/%q{V}.csv", "../../x") == "logs/.._.._x.csv");
  CHECK(with("%q{V}.csv", "/etc/x") == "_etc_x.csv");
  CHECK(with("logs/%q{V}/a.csv", "..") == "logs/__/a.csv");
  CHECK(with("logs/.%q{V}/a.csv", ".") == "logs/__/a.csv");
  CHECK(with("logs/.%q{V}./a.csv", "") == "logs/__/a.csv");
  CHECK(with("%q{V}/a.csv", "") == "_/a.csv");
  CHECK(with("../%q{V}.csv", "a\nb") == "../a_b.csv");
  CHECK(LogName("%j/%h", {std::nullopt, "a/b", "..", 1}, true, environment_of({})).as_given(0) == "__/a_b");
}

TEST_CASE("property: whatever the values, the path has the pattern's depth and no part that climbs") {
  const Names hostile = {"/", ".", "..", "a", "\n", "%r", "%"};
  const Names placeholders = {"%q{A}", "%q{B}", "%h", "%j"};
  for_seeds(3000, [&](Random& random) {
    Names parts(1 + random.below(3));
    for (std::string& part : parts) {
      part = random.string_of({"."}, 2);
      part += random.pick(placeholders);
      part += random.string_of({".", "x", "%q{A}", "%j"}, 2);
    }
    const Variables variables = {{"A", random.string_of(hostile, 3)}, {"B", random.string_of(hostile, 1)}};
    const NameValues values{random.coin() ? std::optional(1U) : std::nullopt, random.string_of(hostile, 2),
                            random.string_of(hostile, 2), 42};
    const LogName name(join(parts, "/"), values, true, environment_of(variables));
    const std::string path = name.path(1, random.coin()).text();
    CAPTURE(path);
    CHECK(split(path, "/").size() == parts.size());
    for (const std::string_view part : split(path, "/")) CHECK((part != "." && part != ".."));
    CHECK_FALSE((path.starts_with('/') || contains(path, "\n")));
  });
}

TEST_CASE("property: a name without %r and %d gives every rank and context a file of its own") {
  const Names pieces = {"app", ".", "1", "2", "02", "rank", "_", ".csv", "%h", "%p", "%j", "out/x", ".ctx1"};
  for_seeds(1000, [&](Random& random) {
    const std::string pattern = "a" + random.string_of(pieces, 6);
    CAPTURE(pattern);
    std::set<std::string> paths;
    for (unsigned rank = 0; rank < 13; ++rank) {
      for (unsigned context = 0; context < 3; ++context) {
        paths.insert(name_of(pattern, rank).path(context, context == 0).text());
      }
    }
    CHECK(paths.size() == 39);
  });
}

}  // namespace
}  // namespace cuprofile::test
