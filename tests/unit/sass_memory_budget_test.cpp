#include "shim/counting/sass_memory_budget.hpp"

#include <doctest/doctest.h>

namespace cuprofile::test {
namespace {

using History = SassMemoryBudget::History;

constexpr std::uint64_t records = 10;
constexpr std::uint64_t copy_bytes = 8192 + 600 * records;
constexpr Duration week = std::chrono::days(7);

/// A process that switches to counting anew for every launch.
struct Switching {
  SassMemoryBudget allowance;
  std::uint64_t switches = 0;

  /// How many of so many launches are counted.
  int launch(History& kernel, int launches, Duration elapsed = {}) {
    int counted = 0;
    for (; counted < launches && allowance.allows(kernel, switches + 1, elapsed); ++counted) {
      allowance.counted(kernel, ++switches, records);
    }
    return counted;
  }
};

TEST_CASE("each switch but a kernel's first loses a copy, up to the allowance") {
  History first;
  CHECK(Switching{{5 * copy_bytes, false}}.launch(first, 100) == 6);
  CHECK(first.lost_bytes == 5 * copy_bytes);
  History second;
  CHECK(Switching{{5 * copy_bytes - 1, false}}.launch(second, 100) == 5);
}

TEST_CASE("the allowance is the process's, and a new kernel is counted even when it is spent") {
  for (const bool paced : {false, true}) {
    Switching process{{5 * copy_bytes, paced}};
    History early;
    History late;
    CHECK(process.launch(early, 100, 2 * week) == 6);
    CHECK(process.launch(late, 100, 2 * week) == 1);
  }
}

TEST_CASE("launches without a switch between them lose nothing") {
  SassMemoryBudget allowance(0, false);
  History kernel;
  for (int launch = 0; launch < 3; ++launch) {
    CHECK(allowance.allows(kernel, 1, {}));
    allowance.counted(kernel, 1, records);
  }
  CHECK(kernel.lost_bytes == 0);
  CHECK_FALSE(allowance.allows(kernel, 2, {}));
}

TEST_CASE("without an allowance there is no bound") {
  History kernel;
  CHECK(Switching{{std::nullopt, true}}.launch(kernel, 100'000) == 100'000);
}

TEST_CASE("a paced allowance has some left on each day of a week, and is never exceeded") {
  Switching process{{1700 * copy_bytes, true}};
  History kernel;
  CHECK(process.launch(kernel, 10'000) == 101);
  for (int day = 1; day <= 7; ++day) CHECK(process.launch(kernel, 10'000, std::chrono::days(day)) > 0);
  process.launch(kernel, 10'000, 52 * week);
  CHECK(kernel.lost_bytes == 1700 * copy_bytes);
}

TEST_CASE("a frequent kernel leaves a rare one its share of a paced allowance") {
  Switching process{{100 * copy_bytes, true}};
  History frequent;
  History rare;
  process.launch(rare, 1);
  CHECK(process.launch(frequent, 1000, 2 * week) == 52);  // Its first, its half, and the one that crosses it.
  CHECK(process.launch(rare, 1000, 2 * week) == 49);
}

}  // namespace
}  // namespace cuprofile::test
