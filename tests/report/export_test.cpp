#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {
namespace fs = std::filesystem;

fs::path nvvp_prefix() {
  const char* prefix = std::getenv("CUPROFILE_NVVP");
  return prefix != nullptr && !shared_dir().empty() && fs::exists(fs::path(prefix) / "check") ? prefix : "";
}

/// Both ranks say device 0, and each has something that the Visual Profiler would refuse or lose.
void make_job(const fs::path& directory) {
  const Arguments counters = {"divergent_branch", "instructions", "gld_incoherent",    "cta_launched",
                              "gld_request",      "gst_request",  "shared_load_replay"};
  MadeLog(rank_log(directory, 0),
          {.options = {"memtransfersize", "gridsize3d", "threadblocksize"}, .counters = counters})
      .copy("memcpyHtoD", 0, 1000, 4096)
      .copy("memcpyHtoH", 1000, 500, 64)
      .kernel("_Z4stepPf", 2000, 90'000, {8192, 777, 5, 1024, 11, 12, 13})
      .kernel("_Z4stepPf", 100'000, 3000)
      .text("_Z4stepPf,3.0");
  MadeLog(rank_log(directory, 1), {Format::kvp, {"gpustarttimestamp"}})
      .kernel("a,b", 5000, 2000)
      .copy("memcpyPtoP", 8000, 1000, 64)
      .copy("memset", 9000, 1000, 64);
  for (unsigned rank : {0, 1}) write_notes(rank_log(directory, rank), rank, 2);
}

TEST_CASE("an export says what it left out, and reads back with its slowed times apart") {
  const TempDir dir;
  make_job(dir / "job");
  const Outcome outcome = cuprofile({"export", "--to", "nvvp", dir / "job", "-o", dir / "all.csv"});
  CHECK_HAS(outcome.err, "does not know: gld_incoherent\n");
  CHECK_HAS(outcome.err, "left out 1 memcpyHtoH row");
  CHECK_HAS(outcome.err, "app.rank0.csv:11: line skipped");
  CHECK_HAS(outcome.err, "wrote 6 rows");
  Summary again = summary({dir / "all.csv"});
  CHECK_HAS(again.csv, "step(float*),2,6.000,3.000,3.000,3.000,sampled,");
  CHECK(again.of["step(float*)"]["inst_executed"] == "777");
  CHECK(again.warnings == "");
}

TEST_CASE("a failed export leaves the earlier file, and no log is written over") {
  const TempDir dir;
  MadeLog(dir / "a.csv").kernel("k", 0, 1000);
  MadeLog(dir / "b.csv").kernel("k", 0, 1000);
  const std::string log = read_file(dir / "a.csv");
  write_file(dir / "out", "earlier");
  for (const char* line :
       {"$0 export --to trace a.csv -o out --kernel absent", "$0 export --to nvvp a.csv -o ./a.csv",
        "$0 export --to nvvp -o *.csv", "$0 report --html *.csv", "$0 export --to trace a.csv -o absent/out",
        "$0 export --to trace a.csv -o /dev/full", "$0 export --to nsight a.csv -o out"}) {
    INFO(std::string(line));
    CHECK(shell(line, dir).status == 2);
  }
  CHECK(read_file(dir / "out") == "earlier");
  CHECK(read_file(dir / "a.csv") == log);
  CHECK(shell("ls", dir).out == "a.csv\nb.csv\nout\n");
  for (int turn = 0; turn < 2; ++turn) CHECK(shell("$0 export --to nvvp a.csv -o out", dir).status == 0);
}

TEST_CASE("the real Visual Profiler shows each rank on its own lanes" *
          doctest::skip(nvvp_prefix().empty())) {
  const TempDir dir;
  make_job(dir / "job");
  REQUIRE(cuprofile({"export", "--to", "nvvp", dir / "job", "-o", dir / "job.csv"}).status == 0);
  Arguments old_logs = {"export", "--to", "nvvp", "-o", dir / "old.csv"};
  for (const fs::directory_entry& log : fs::directory_iterator(shared_dir() / "legacy/logs"))
    old_logs.push_back(log.path());
  REQUIRE(cuprofile(old_logs).status == 0);

  const Outcome import = Process({"bash", shared_dir() / "nvvp/import.sh", nvvp_prefix(), dir / "job.csv",
                                  dir / "old.csv", "--each", "--dump"},
                                 {}, ".")
                             .wait(std::chrono::minutes(6));
  CHECK_MESSAGE(import.status == 0, (import.out + import.err));
  CHECK_LACKS(import.out, "warning:");
  const std::size_t second_rank = import.out.find("Made GPU (GPU 0 of rank 1 on node1)");
  REQUIRE(second_rank != std::string::npos);
  const std::string first = import.out.substr(0, second_rank);
  const std::string second = import.out.substr(second_rank, import.out.find("OK rows=6") - second_rank);
  CHECK_HAS(first, "Made GPU (GPU 0 of rank 0 on node0)");
  CHECK_HAS(first, "Stream 1000007");
  CHECK_HAS(first, "bytes=4096");
  CHECK_HAS(first, "duration=90000 grid=[1024, 1, 1] block=[256, 1, 1]");
  CHECK_HAS(first,
            "[divergent_branch=8192, global_load=11, global_store=12, inst_executed=777, "
            "shared_ld_bank_conflict=13, sm_cta_launched=1024]");
  CHECK_HAS(second, "kernel \"a%2Cb\"");
  CHECK_LACKS(second, "step");
}

}  // namespace
}  // namespace cuprofile::test
