#include "shim/counting/drain_refunds.hpp"

#include <doctest/doctest.h>

namespace cuprofile::test {
namespace {

/// Times are in milliseconds.
struct RefundFixture {
  void launch(int called, int start, int end, std::uint32_t drained = 0) {
    Work work({.start_ns = to_ns(start * 1ms), .end_ns = to_ns(end * 1ms)}, 0, {});
    work.call = {.kind = CallKind::kernel,
                 .drain_us = drained * 1000,
                 .start = Time{} + called * 1ms,
                 .end = Time{} + called * 1ms};
    work.is_first_row = true;
    refunded += refunds.add(work, false, Time{});
  }

  void synchronize(int began) {
    refunds.await_synchronize();
    refunds.synchronized(Time{} + began * 1ms);
  }

  /// The host is 10 ms ahead of the GPU, and waits for it.
  RefundFixture() {
    launch(1, 1, 11);
    launch(11, 11, 12, 10);
  }

  DrainRefunds refunds;
  Duration refunded{};
};

TEST_CASE_FIXTURE(RefundFixture, "a drain after which the GPU never runs dry is refunded") {
  launch(11, 12, 1000);
  CHECK(refunded == 0ms);
  launch(900, 1000, 1001);
  CHECK(refunded == 10ms);
}

TEST_CASE_FIXTURE(RefundFixture,
                  "host work that the drain has uncovered is lost, up to the length of the drain") {
  SUBCASE("in part") {
    launch(16, 16, 1000);
    launch(900, 1000, 1001);
    CHECK(refunded == 6ms);
  }
  SUBCASE("in full") {
    launch(50, 50, 1000);
    launch(900, 1000, 1001);
    CHECK(refunded == 0ms);
  }
}

TEST_CASE_FIXTURE(RefundFixture, "idle time after a synchronize would have been idle anyway") {
  synchronize(13);
  SUBCASE("with later work") { launch(100, 100, 101); }
  SUBCASE("at exit") { refunded += refunds.finish(); }
  CHECK(refunded == 9ms);
}

TEST_CASE_FIXTURE(RefundFixture, "a synchronize that leaves the GPU busy settles nothing") {
  launch(11, 12, 20);
  synchronize(13);
  launch(14, 20, 21);
  launch(100, 100, 101);
  CHECK(refunded == 0ms);
}

}  // namespace

}  // namespace cuprofile::test
