#include "shim/output/whole_run_sums.hpp"

#include <doctest/doctest.h>

#include <random>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

constexpr std::uint64_t minute_ns = 60'000'000'000;

std::uint64_t busy_ns(const BusyMinutes& busy) {
  std::uint64_t all = 0;
  for (const auto& [key, period] : busy.periods()) all += period.busy_ns;
  return all;
}

TEST_CASE("the busy time of rows in any order is that found by painting them") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    BusyMinutes busy;
    std::vector<bool> painted(4000);
    for (int i = 0; i < 200; ++i) {
      const std::uint64_t start = random() % 3000;
      const std::uint64_t end = start + 1 + random() % (i % 50 == 0 ? 500 : 12);
      busy.add(minute_ns - 1500 + start, minute_ns - 1500 + end, false, false);
      for (std::uint64_t ns = start; ns < end; ++ns) painted[ns] = true;
    }
    REQUIRE(busy.periods().size() == 2);
    CHECK(busy.periods().begin()->second.busy_ns ==
          std::count(painted.begin(), painted.begin() + 1500, true));
    CHECK(busy_ns(busy) == std::count(painted.begin(), painted.end(), true));
  }
}

TEST_CASE("a day's sums are far below a MiB, and a year's stay bounded and exact") {
  WholeRunSums sums({});
  BusyMinutes busy;
  constexpr std::uint64_t day = std::uint64_t{24} * 60;
  constexpr std::uint64_t epoch_ns = 30'000'000 * minute_ns;
  for (std::uint64_t minute = 0; minute < 365 * day; ++minute) {
    const Row row{.method = "k",
                  .start_ns = epoch_ns + minute * minute_ns,
                  .end_ns = epoch_ns + minute * minute_ns + minute_ns / 2};
    if (minute < day) sums.add(row, false, false);
    busy.add(row.start_ns, row.end_ns, false, false);
  }
  CHECK(sums.table().size() < 100'000);
  CHECK(busy.periods().size() <= 7 * day);
  CHECK(busy_ns(busy) == 365 * day * (minute_ns / 2));
}

TEST_CASE("ever new shapes are summed without their shape, and counters beyond 64 bits stay exact") {
  WholeRunSums sums({"big"});
  const std::array<CounterValue, 1> counters{std::uint64_t{10'000'000'000'000'000'000U}};
  const std::string_view method = "k";
  for (std::uint32_t i = 1; i <= 100'000; ++i) {
    sums.add({.method = method,
              .start_ns = i,
              .end_ns = i + 1,
              .kernel = KernelShape{{i, 1, 1}, {32, 1, 1}},
              .counters = counters},
             true, false);
  }
  const std::string table = sums.table();
  CHECK(table.size() < 1 << 20);
  const std::size_t rest = 100'000 - (split(table, "\n").size() - 3);
  CHECK(contains(table, "\nwork,1,0,1,,,k,7x1x1,32x1x1,1,1,1,,,,10000000000000000000,1\n"));
  CHECK(contains(table, concat("\nwork,1,0,", rest, ",,,k,,,", rest, ",1,1,,,,", rest, "0000000000000000000,",
                               rest, "\n")));
}

}  // namespace
}  // namespace cuprofile
