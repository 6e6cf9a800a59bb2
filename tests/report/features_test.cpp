// What each feature's table says under filters, with a second run, and where a part of it is missing.
#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

constexpr std::uint64_t second_ns = 1'000'000'000;

void write_table(const std::filesystem::path& log, const SideTable& table, const std::string& lines) {
  write_file(concat(log.string(), table.suffix), concat(table.columns, "\n", lines));
}

std::string text_report(Arguments arguments) {
  arguments.insert(arguments.begin(), "report");
  return squeezed(cuprofile(arguments).out);
}

/// It holds 1 MB from the start, and 8 GB more in its third second.
struct GrowingJob {
  GrowingJob() {
    MadeLog(log).kernel("k", 0, 1000).kernel("k", 4 * second_ns, 1000);
    write_notes(log, 0, 1);
    write_table(log, allocations_table, first_line + later_lines);
  }

  TempDir dir;
  std::filesystem::path log = dir / "a.csv";
  std::string first_line = concat(made_epoch_ns, ",0,1,allocate,device,1,1000000\n");
  std::string later_lines = concat(made_epoch_ns + 2 * second_ns, ",0,1,allocate,device,2,8000000000\n",
                                   made_epoch_ns + 3 * second_ns, ",0,1,free,device,2,8000000000\n");
};

TEST_CASE("the peak of memory is that of the chosen time") {
  const GrowingJob job;
  const auto peak = [&](Arguments filters) {
    filters.push_back(job.log);
    return json_report(filters)["memory"][0]["peak_bytes"];
  };
  CHECK(peak({}) == 8'001'000'000);
  CHECK(peak({"--until", "1s"}) == 1'000'000);
  CHECK(peak({"--from", "2.5s"}) == 8'001'000'000);
  CHECK(peak({"--from", "3.5s"}) == 1'000'000);
  CHECK_HOLDS(text_report({"--kernel", "k", job.log}), "do not apply to memory");
}

TEST_CASE("the peak of a table that lacks its end is a lower bound, and nothing is called a leak") {
  const GrowingJob job;
  write_table(job.log, allocations_table, job.first_line);
  SUBCASE("at the size limit") { write_notes(job.log, 0, 1, {{"lost_allocations", "2"}}); }
  SUBCASE("cut at a line's end") {
    write_notes(job.log, 0, 1, {{"format", "2"}, {"tables", "{allocations: {lines: 3, lost: 0}}"}});
  }
  Json memory = json_report({job.log})["memory"][0];
  CHECK(memory["marks"]["peak_bytes"]["is"] == "at_least");
  CHECK(memory["never_freed_bytes"].is_null());
  CHECK_HOLDS(text_report({job.log}), "Peak memory >1.000MB");
}

TEST_CASE("a second run brings its own bounds, energy and findings") {
  const std::string recorded = built::source("examples/recorded/");
  const Json alone = json_report({recorded + "bounds"});
  const Json both = json_report({"--times", recorded + "bounds", recorded + "bounds_stalls"});
  CHECK(both["sampled_gpus"] == alone["sampled_gpus"]);
  CHECK(both["activities"][0]["gpu_metrics"] == alone["activities"][0]["gpu_metrics"]);
  CHECK(both["activities"][0].contains("stalls"));
  CHECK_HOLDS(both["findings"].dump(), "latency_bound");
}

TEST_CASE("a GPU's samples are those of the chosen time") {
  const std::string bounds = built::source("examples/recorded/bounds");
  const Json gpu = json_report({"--from", "20ms", "--until", "70ms", bounds})["sampled_gpus"][0];
  CHECK(gpu["sampled_us"] == 50'000);
  CHECK(gpu["joules"].get<double>() == doctest::Approx(0.05 * gpu["watts"].get<double>()).epsilon(0.1));
  CHECK(json_report({"--device", "5", bounds}).count("sampled_gpus") == 0);
}

TEST_CASE("tables without times say that they are of the whole run") {
  const std::filesystem::path released = source_path("tests/report/released_554670b");
  CHECK_HOLDS(text_report({"--until", "1s", released / "stalls"}), "Stalls are of the whole run");
  CHECK_HOLDS(text_report({"--kernel", "paging", released / "host"}), "--kernel does not apply to API calls");
}

TEST_CASE("a kernel's source lines are not given to one of its shapes or streams") {
  const TempDir dir;
  MadeLog(dir / "a.csv", {.options = {"streamid"}, .counters = {"gld_incoherent"}})
      .kernel("divided", 0, 1000, {5}, 7)
      .kernel("divided", 2000, 1000, {5}, 8)
      .kernel("whole", 4000, 500, {3}, 7);
  write_file(dir / "a.csv.lines.csv",
             concat(source_lines_table.columns, ",gld_incoherent\ndivided,a.cu,1,,,10\nwhole,a.cu,2,,,3\n"));
  const Json report = json_report({"--by", "stream", dir / "a.csv"});
  REQUIRE(report["activities"].size() == 3);
  for (const Json& kernel : report["activities"])
    CHECK(kernel["lines"].size() == (kernel["name"] == "whole" ? 1 : 0));
  CHECK_HOLDS(text_report({"--by", "stream", dir / "a.csv"}), "cannot be divided by --by");
}

TEST_CASE("a part that the notes call missing is told with its reason, unless another process has it") {
  const TempDir dir;
  const auto write_rank = [&](unsigned rank, const std::string& tables) {
    MadeLog(rank_log(dir.path(), rank)).kernel("k", 0, 1000);
    write_notes(rank_log(dir.path(), rank), rank, 2,
                {{"format", "2"}, {"device", "{uuid: GPU-0}"}, {"tables", tables}});
  };
  const std::string held = "{gpu_samples: {missing: {pm: another process samples this GPU}}}";
  write_rank(0, "{mpi_calls: {missing: {calls: none was heard}}}");
  write_rank(1, held);
  const std::string warnings = json_report({dir.path()})["warnings"].dump();
  CHECK_HOLDS(warnings, "rank 0 on node0: mpitrace lacks 'calls': none was heard");
  CHECK_HOLDS(warnings, "rank 1 on node1: gpumetrics lacks 'pm': another process");
  write_rank(0, "{gpu_samples: {sources: [pm]}}");
  CHECK(json_report({dir.path()})["warnings"].empty());
}

TEST_CASE("the first screen begins with why a log was cut off") {
  const GrowingJob job;
  write_notes(job.log, 0, 1,
              {{"cut_off", "\"libproton.so uses CUPTI itself, so cuprofile stood aside\""},
               {"cut_off_ns", concat(made_epoch_ns + 5 * second_ns)}});
  CHECK_HOLDS(text_report({job.log}),
              "./app\n\nThe log was cut off after 5.0000s: libproton.so uses CUPTI itself");
}

TEST_CASE("the planted causes in kernels and compiles come first, and a healthy job has no finding" *
          doctest::skip(shared_dir().empty())) {
  const TempDir dir;
  built::output_of({"tar", "-xf", shared_dir() / "real-logs/planted.tar.xz", "-C", dir.path()});
  const auto findings_of = [&](const char* job) { return finding_kinds({dir / "planted" / job}); };
  CHECK(findings_of("fp32_products") == "no_tensor_cores");
  CHECK(findings_of("strided_triton") == "suspect_uncoalesced");
  CHECK(findings_of("recompiles") == "repeated_compiles");
  CHECK(findings_of("healthy") == "");
  CHECK_LACKS(json_report({dir / "planted/late_nccl_rank"}).dump(), "ncclCommInitRank");
}

}  // namespace
}  // namespace cuprofile::test
