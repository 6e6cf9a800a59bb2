#include "shim/trace/trace_windows.hpp"

#include <doctest/doctest.h>

#include <set>

namespace cuprofile::test {
namespace {

constexpr std::uint64_t second = 1'000'000'000;
constexpr std::uint64_t started = 1'800'000'100 * second;

TEST_CASE("windows cover their share of the time, at irregular intervals, and grow in a long job") {
  for (const double percent : {0.5, 5.0, 50.0, 99.0}) {
    CAPTURE(percent);
    std::uint64_t traced = 0;
    std::set<std::uint64_t> gaps, lengths;
    Window last{started, started};
    while (last.end_ns < started + 100'000 * second) {
      const Window next = scheduled_window(percent, started, last.end_ns);
      REQUIRE(next.end_ns > last.end_ns);
      traced += next.end_ns - std::max(next.start_ns, last.end_ns);
      gaps.insert(next.start_ns - last.end_ns);
      lengths.insert(next.end_ns - next.start_ns);
      last = next;
    }
    CHECK(100.0 * static_cast<double>(traced) / static_cast<double>(last.end_ns - started) ==
          doctest::Approx(percent).epsilon(0.02));
    CHECK(gaps.size() > 100);
    CHECK(lengths == std::set<std::uint64_t>{second / 2, 5 * second});
  }
}

TEST_CASE("ranks that start at different moments choose the same windows") {
  for (std::uint64_t now = started + 9 * second; now < started + 3000 * second; now += 7 * second)
    CHECK(scheduled_window(5, started, now) == scheduled_window(5, started + 8 * second, now));
}

TEST_CASE("the later windows stand for all time after the first") {
  TraceWindows windows(100);
  CHECK(windows.scale(150) == 1);
  windows.close(200);
  CHECK_FALSE(windows.scale(300));
  windows.open(400);
  CHECK(windows.scale(450) == 5);
  windows.close(500);
  CHECK(windows.scale(1200) == 10);
  CHECK(windows.take_closed() == std::vector<Window>{{100, 200}, {400, 500}});
  CHECK(windows.misses({210, 390}));
  CHECK(windows.misses({600, 700}));
  CHECK_FALSE(windows.misses({210, 410}));
}

}  // namespace

}  // namespace cuprofile::test
