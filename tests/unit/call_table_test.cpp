#include "shim/trace/call_table.hpp"

#include <doctest/doctest.h>

#include "shim/trace/pending_records.hpp"

namespace cuprofile::test {
namespace {

Time at(std::uint32_t milliseconds) { return Time{} + milliseconds * 1ms; }

/// Call N is made at N ms.
struct Fixture {
  void call(std::uint32_t id, CallKind kind = CallKind::kernel) {
    std::vector<Call> calls{
        {.kind = kind, .correlation = id, .start = at(id), .end = at(id) + 3us, .context = &context}};
    table.add(calls);
  }

  bool record(std::uint32_t id, Time now = {}) { return table.match_record(table.id_of(id), now) != nullptr; }

  std::uint32_t oldest_running() {
    const Call* oldest = pending.oldest_running(context);
    return oldest != nullptr ? oldest->correlation : 0;
  }

  Context context;
  CallTable table{false};
  PendingRecords pending{table};
};

TEST_CASE_FIXTURE(Fixture, "ids keep their order when CUPTI's wrap around") {
  const std::uint64_t before = table.id_of(0xfffffffe);
  CHECK(table.id_of(1) == before + 3);
  CHECK(table.id_of(0xffffffff) == before + 1);
}

TEST_CASE_FIXTURE(Fixture, "rows wait for the oldest call that can still get a record") {
  for (const std::uint32_t id : {3, 1, 2}) call(id);
  CHECK(table.awaited_since({}) == at(1));
  REQUIRE(record(1));
  CHECK(table.awaited_since({}) == at(2));
  CHECK(table.awaited_since(at(3)) == at(3));
  table.stop_awaiting(table.id_of(3));
  CHECK(table.awaited_since({}) == Time::max());
  table.prune({});
  CHECK(record(2));
  CHECK_FALSE(record(1));
}

TEST_CASE_FIXTURE(Fixture, "a graph is remembered until later work has come and its records have ended") {
  call(1, CallKind::graph);
  REQUIRE(record(1));
  table.awaited_since({});
  table.prune(at(60'000));
  REQUIRE(record(1, at(60'000)));
  call(2);
  REQUIRE(record(2));
  table.prune(at(120'000));
  CHECK_FALSE(record(1));
}

TEST_CASE_FIXTURE(Fixture, "whether profiling was stopped follows from the id") {
  call(10, CallKind::profiler_stop);
  call(20, CallKind::profiler_start);
  CHECK_FALSE(table.was_muted(table.id_of(5)));
  CHECK(table.was_muted(table.id_of(15)));
  CHECK_FALSE(table.was_muted(table.id_of(25)));
}

TEST_CASE_FIXTURE(Fixture, "a call whose record was dropped is neither running nor lost a second time") {
  call(1);
  call(5);
  CHECK(pending.update({.drop = {1, at(0), at(2)}}) == &context);
  CHECK(oldest_running() == 5);
  CHECK(pending.write_off(context, false) == 1);
  CHECK(pending.write_off(context, false) == 0);
}

TEST_CASE_FIXTURE(Fixture, "dropped records that belong to no launch hide no later loss") {
  pending.update({.drop = {100, at(0), at(2)}});
  call(5);
  pending.update({.complete_before = at(9)});
  CHECK(pending.has_missing_since(at(4)));
  CHECK(pending.write_off(context, false) == 1);
}

TEST_CASE_FIXTURE(Fixture, "a graph or a copy may rightly give no record") {
  call(1, CallKind::graph);
  call(2, CallKind::transfer);
  CHECK(oldest_running() == 1);
  pending.update({.complete_before = at(3)});
  CHECK(oldest_running() == 0);
  CHECK_FALSE(pending.has_missing_since({}));
  CHECK(pending.write_off(context, false) == 0);
  CHECK(pending.write_off(context, true) == 2);
}

}  // namespace

}  // namespace cuprofile::test
