// memorytrace, from the fake's records to the report.

#include <algorithm>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

/// JSON is YAML, so the report is read as notes are.
Notes report_of(const Job& job, const Strings& options = {}) {
  Strings command{build_path("bin/cuprofile"), "report", "--json", job.path()};
  command.insert(command.end(), options.begin(), options.end());
  const Outcome outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const TempDir directory;
  write_file(directory / "report", outcome.out);
  return Notes(directory / "report");
}

}  // namespace

TEST_CASE("the peak, and what was never freed, follow from all allocations") {
  Job job("memorytrace");
  SUBCASE("timings") {}
  SUBCASE("counters") { job.set("CUPROFILE_OPTIONS", "memorytrace;gld_coherent"); }
  SUBCASE("rows begin late") { job.set("CUPROFILE_OPTIONS", "memorytrace;enableonstart 0"); }
  job.run(
      "alloc 1 bytes=1000; alloc 2 bytes=500; alloc 9 bytes=70 managed; free 1; alloc 3 bytes=800;"
      "profiler start; launch k; free 2; free 9 managed");
  CHECK(read_table(job.path("app.csv.memory.csv")).size() == 7);
  const Notes report = report_of(job);
  CHECK(report["memory.0.kind"] == "device");
  CHECK(report["memory.0.peak_bytes"] == "1500");
  CHECK(report["memory.0.allocations"] == "3");
  CHECK(report["memory.0.never_freed_bytes"] == "800");
  CHECK(report["memory.0.largest_never_freed.0.bytes"] == "800");
  CHECK(std::ranges::count(report.all_below("memory.0.bytes_over_time"), "1500") > 0);
  CHECK(report["memory.1.kind"] == "managed");
  CHECK(report["memory.1.peak_bytes"] == "70");
  CHECK(report["memory.1.never_freed_blocks"] == "0");
}

TEST_CASE("a context takes its memory along, though the program never freed it") {
  const Job job("memorytrace");
  job.run("alloc 1 bytes=1000; launch k; reset; alloc 2 bytes=600; launch k; free 2");
  const Notes report = report_of(job);
  CHECK(report["memory.0.peak_bytes"] == "1000");
  CHECK(report["memory.0.never_freed_bytes"] == "1000");
}

TEST_CASE("a killed process has a peak, but nothing is said of its leaks") {
  const Job job("memorytrace");
  job.attempt("alloc 1 bytes=1000; launch k; sync; kill 9");
  const Notes report = report_of(job);
  CHECK(report["memory.0.peak_bytes"] == "1000");
  CHECK(report["memory.0.never_freed_bytes"] == "null");
}

TEST_CASE("faults and migrations are charged to the kernel that ran") {
  Job job("memorytrace");
  const std::string script = "launch quiet; launch paging us=100 n=2; launch quiet; sync; profiler stop";
  SUBCASE("with start times") {
    job.run(script + "; launch paging_unseen; sync");
    const Notes report = report_of(job);
    CHECK(report.all_below("managed_memory").size() == 6);
    CHECK(report["managed_memory.0.name"] == "paging");
    CHECK(report.number("managed_memory.0.stalled_us") == 100);
    CHECK(report["managed_memory.0.gpu_faults"] == "6");
    CHECK(report["managed_memory.0.to_device_bytes"] == "131072");
    CHECK(report_of(job, {"--kernel", "quiet"})["managed_memory.0.name"].empty());
  }
  SUBCASE("without") {
    job.set("CUPROFILE_OPTIONS", "memorytrace;strict").run("launch paging; sync");
    CHECK(report_of(job)["managed_memory.0.name"] == "(kernels)");
  }
}

TEST_CASE("where managed memory cannot be traced, all else is") {
  Job job("memorytrace");
  job.fail("cuptiActivityConfigureUnifiedMemoryCounter");
  CHECK(said_once(job.run("alloc 1 bytes=1000; launch paging"), "faults and migrations are not recorded"));
  CHECK(job.log().size() == 1);
  CHECK(report_of(job)["memory.0.peak_bytes"] == "1000");
}
