#include "common/support/clock.hpp"

#include <doctest/doctest.h>

namespace cuprofile::test {
namespace {

/// Two clocks an hour apart. A reading takes 10 ns, and the thread is interrupted before one of them.
struct InterruptedClocks {
  static inline Duration elapsed;
  static inline int readings_until_interruption = 0;

  static Duration read() { return elapsed += readings_until_interruption-- == 0 ? Duration(4ms) : 10ns; }
  static Time steady() { return Time(read()); }
  static std::uint64_t since_1970() { return to_ns(1h + read()); }
};

TEST_CASE("an interruption at any reading does not shift one clock against the other") {
  for (int reading = 0; reading < 9; ++reading) {
    CAPTURE(reading);
    InterruptedClocks::readings_until_interruption = reading;
    const Moment moment = read_both_clocks<InterruptedClocks::steady, InterruptedClocks::since_1970>();
    CHECK(moment.unix_epoch() == Time(-1h + 10ns));
  }
}

}  // namespace
}  // namespace cuprofile::test
