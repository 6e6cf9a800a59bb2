#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

Outcome diff(const TempDir& dir, Arguments options) {
  options.insert(options.begin(), {"diff", dir / "before.csv", dir / "after.csv"});
  Outcome outcome = cuprofile(options);
  outcome.out = squeezed(outcome.out);
  return outcome;
}

TEST_CASE("a mean time fails only above the limit") {
  const TempDir dir;
  MadeLog(dir / "before.csv").kernel("k", 0, 100'000).kernel("faster", 0, 9000).kernel("dropped", 0, 1000);
  MadeLog(dir / "after.csv")
      .kernel("k", 0, 110'000)
      .kernel("k", 0, 110'000)
      .kernel("faster", 0, 4500)
      .kernel("added", 0, 1000);
  const Outcome plain = diff(dir, {});
  CHECK(plain.status == 0);
  CHECK_HOLDS(plain.out, "100.00us 110.00us +10.0% 1 > 2 k\n");
  CHECK_HOLDS(plain.out, " -50.0% 1 faster\n");
  CHECK_HOLDS(plain.out, " new 1 added\n");
  CHECK_HOLDS(plain.out, " gone 1 dropped\n");

  CHECK(diff(dir, {"--fail-above", "10"}).status == 0);
  const Outcome failed = diff(dir, {"--fail-above", "9.9%"});
  CHECK(failed.status == 1);
  CHECK_HOLDS(failed.out, "FAIL: 1 of 2 values rose by more than 9.9%");
  CHECK_HOLDS(failed.err, "new, and so not judged: added");
  CHECK(diff(dir, {"--fail-above", "0", "--kernel", "faster"}).status == 0);
  CHECK_HOLDS(
      diff(dir, {"--fail-above", "5", "--json"}).out,
      R"({"quantity":"mean_us","before":100,"after":110,"percent":10,"not_judged":null,"failed":true})");
  for (const char* limit : {"nan", "-1", "five"}) CHECK(diff(dir, {"--fail-above", limit}).status == 2);
}

TEST_CASE("one new uncoalesced load fails, and a slowed time does not") {
  const TempDir dir;
  MadeLog(dir / "before.csv", coalescing_shape).kernel("k", 0, 1000, {1'000'000'000'000, 0, 8, 0});
  MadeLog(dir / "after.csv", coalescing_shape).kernel("k", 0, 9000, {1'000'000'000'000, 0, 8, 0});
  const Outcome slower = diff(dir, {"--fail-above", "0"});
  CHECK(slower.status == 0);
  CHECK_HOLDS(slower.out, "*1.0000us *9.0000us 1 not judged k\n");

  MadeLog(dir / "after.csv", coalescing_shape).kernel("k", 0, 1000, {1'000'000'000'000, 1, 8, 0});
  const Outcome worse = diff(dir, {"--fail-above", "1000"});
  CHECK(worse.status == 1);
  CHECK_HOLDS(worse.out, "gld_incoherent 0 1 from 0 FAIL k\n");

  MadeLog(dir / "after.csv", coalescing_shape).kernel("k", 0, 1000, {1'000'000'000'001, 0, 8, 0});
  CHECK(diff(dir, {"--fail-above", "0"}).status == 1);
}

TEST_CASE("a limit on counters that a budget sampled comes with a warning") {
  const TempDir dir;
  for (const char* log : {"before.csv", "after.csv"})
    MadeLog(dir / log, coalescing_shape).kernel("k", 0, 1000, {8, 0, 8, 0});
  CHECK(diff(dir, {"--fail-above", "0"}).err == "");
  write_notes(dir / "after.csv", 0, 1, {{"budget", "{percent: 2.00, used_percent: 1.90}"}});
  CHECK_HOLDS(diff(dir, {"--fail-above", "0"}).err, "may differ by chance");
}

TEST_CASE("--only keeps the limit off noisy times, and a limit on nothing does not pass") {
  const TempDir dir;
  MadeLog(dir / "before.csv", {.counters = {"branch"}}).kernel("k", 0, 1000, {5}).kernel("k", 0, 100);
  MadeLog(dir / "after.csv", {.counters = {"branch"}}).kernel("k", 0, 1000, {5}).kernel("k", 0, 101);
  CHECK(diff(dir, {"--fail-above", "0"}).status == 1);
  CHECK(diff(dir, {"--fail-above", "0", "--only", "counters"}).status == 0);

  MadeLog(dir / "after.csv").kernel("k", 0, 100);
  const Outcome empty = diff(dir, {"--fail-above", "0", "--only", "counters"});
  CHECK(empty.status == 2);
  CHECK_HOLDS(empty.err, "nothing to judge");
}

}  // namespace
}  // namespace cuprofile::test
