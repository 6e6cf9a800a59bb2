#include "cli/doctor/child.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

using namespace cuprofile::cli::doctor;
using namespace std::chrono_literals;

TEST_CASE("a child's findings and output come back") {
  int found = 0;
  const Ending ending = run_in_child(60s, found, [](int& result) {
    result = 7;
    std::fputs("said", stderr);
  });
  CHECK(ending.in_order());
  CHECK(found == 7);
  CHECK(ending.output == "said");
}

TEST_CASE("what a child found before it crashed is kept") {
  int found = 0;
  const Ending ending = run_in_child(60s, found, [](int& result) {
    result = 7;
    std::raise(SIGKILL);
  });
  CHECK(describe(ending, 60s) == "crashed (Killed)");
  CHECK(found == 7);
}

TEST_CASE("a child that hangs is ended") {
  int found = 0;
  const Ending ending = run_in_child(50ms, found, [](int& /*result*/) { pause(); });
  CHECK(ending.timed_out);
  CHECK_FALSE(ending.in_order());
}
