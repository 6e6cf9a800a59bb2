// What follows from the order of the rows: the first screen, steps, gaps and overlap.

#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

constexpr std::uint64_t us = 1000;
constexpr std::uint64_t ms = 1000 * us;

/// After 100 ms of start-up, 20 steps of 10 ms. Each has 4 ms of kernels, and then a gap. The eleventh
/// takes 30.
void make_loop(const std::filesystem::path& path) {
  MadeLog log(path, {.options = {"timestamp"}});
  log.copy("memcpyHtoD", 50 * ms, ms, 1000).kernel("init", 60 * ms, ms);
  for (std::uint64_t step = 0, at = 100 * ms; step < 20; at += ++step == 11 ? 30 * ms : 10 * ms)
    log.kernel("embed", at, ms)
        .kernel("layer", at + ms, ms)
        .kernel("layer", at + 2 * ms, ms)
        .kernel("head", at + 3 * ms, ms);
  write_notes(path, 0, 1);
}

/// One span of `length_ns` in each gap of `make_loop`.
std::string in_each_gap(std::uint64_t length_ns, const std::string& rest) {
  std::string lines;
  for (std::uint64_t step = 0, at = 104 * ms; step < 20; at += ++step == 11 ? 30 * ms : 10 * ms)
    lines += concat(made_epoch_ns + at, ",", length_ns, ",1,", rest, "\n");
  return lines;
}

TEST_CASE("the first screen has the verdict, the bars, the step and the finding") {
  const TempDir dir;
  make_loop(dir / "a.csv");
  const std::string text = squeezed(cuprofile({"report", dir.path()}).out);
  const std::string screen = text.substr(0, text.find("GPU activities"));
  CHECK_HOLDS(screen, "The GPU waits for the host: it is idle 63% of the time after start-up");
  CHECK_HOLDS(screen, "Start-up 100.00ms 31.8% ###############\nKernels 80.000ms 25.5% ############\n");
  CHECK_HOLDS(screen, "Steps 20 of 10.000ms (median)");
  CHECK_HOLDS(screen,
              "Slow steps 1, which cost 20.000ms; step 11 takes 30.000ms, 150.00ms after the first row\n");
  CHECK_HOLDS(screen, "1. Idle while the host is launching nothing, up to 134.00ms at stake");

  const Json json = json_report({dir.path()});
  CHECK(json["steps"]["count"] == 20);
  CHECK(json["steps"]["median_us"] == 10'000);
  REQUIRE(json["idle"].size() == 1);
  CHECK(json["idle"][0]["cause"] == "host");
  CHECK(json["idle"][0]["before"] == "head");
  CHECK(json["idle"][0]["after"] == "embed");
  CHECK(json["idle"][0]["us"] == 134'000);
  CHECK(finding_kinds({dir.path()}) == "idle_gap");
  // What lies between the launches of one kernel is no idleness.
  CHECK(json_report({"--kernel", "head", dir.path()})["idle"].empty());
}

TEST_CASE("a gap is charged to an MPI call, else to an API call, else to a range") {
  const TempDir dir;
  make_loop(dir / "a.csv");
  const auto cause = [&] { return json_report({dir.path()})["idle"][0]["cause"]; };
  write_file(dir / "a.csv.nvtx.csv", concat(nvtx_ranges_table.columns, "\n", made_epoch_ns, ",", 400 * ms,
                                            ",1,0,0,0,0,0,all\n", in_each_gap(5 * ms, "1,0,0,0,0,load")));
  CHECK(cause() == "load");
  write_file(dir / "a.csv.api.csv", "start,duration,thread,name\n" + in_each_gap(ms, "cudaMalloc"));
  CHECK(cause() == "load");
  write_file(dir / "a.csv.api.csv", "start,duration,thread,name\n" + in_each_gap(4 * ms, "cudaMalloc"));
  CHECK(cause() == "cudaMalloc");
  CHECK_HOLDS(json_report({dir.path()})["findings"][0]["cure"].get<std::string>(), "Allocate once");
  write_file(dir / "a.csv.mpi.csv", "start,duration,thread,name\n" + in_each_gap(4 * ms, "MPI_Wait"));
  CHECK(cause() == "MPI_Wait");
  CHECK(json_report({dir.path()})["time"]["communication_us"] == 18 * 6000);
  CHECK(json_report({dir.path()})["ranks"][0]["mpi_us"] == 80'000);
}

TEST_CASE("--steady and --range filter any command, and --step names the step") {
  const TempDir dir;
  make_loop(dir / "a.csv");
  Summary steady = summary({"--steady", dir / "a.csv"});
  CHECK(steady.of.size() == 3);
  CHECK(steady.of["head"]["calls"] == "20");
  CHECK(json_report({"--steady", dir / "a.csv"})["time"]["start_up_us"] == 0);
  CHECK_LACKS(cuprofile({"export", "--to", "nvvp", "-o", "-", "--steady", dir / "a.csv"}).out, "init");
  CHECK(cuprofile({"report", "--range", "tail", dir / "a.csv"}).status == 2);
  CHECK(cuprofile({"report", "--step", "tail", dir / "a.csv"}).status == 2);

  write_file(dir / "a.csv.nvtx.csv",
             concat(nvtx_ranges_table.columns, "\n", made_epoch_ns + 102 * ms, ",", 2 * ms,
                    ",1,0,2,0,0,0,tail\n", made_epoch_ns + 112 * ms, ",", 2 * ms, ",1,0,2,0,0,0,tail\n"));
  Summary tail = summary({"--range", "tail", dir / "a.csv"});
  CHECK(tail.of.size() == 2);
  CHECK(tail.of["layer"]["calls"] == "2");
  CHECK(json_report({"--step", "tail", dir / "a.csv"})["steps"]["median_us"] == 2000);

  MadeLog(dir / "once.csv").kernel("k", 0, 1000);
  CHECK_HOLDS(cuprofile({"report", "--steady", dir / "once.csv"}).err, "no repeating step");
}

TEST_CASE("slow first steps are start-up, and a drift is told") {
  const TempDir dir;
  {
    MadeLog log(dir / "a.csv");
    log.kernel("k", 0, ms);
    for (std::uint64_t step = 0, at = 500 * ms; step < 41; at += ++step <= 20 ? 10 * ms : 12 * ms)
      log.kernel("k", at, step < 20 ? 10 * ms : 12 * ms);
  }
  const Json json = json_report({dir.path()});
  CHECK(json["steps"]["warm_up"] == 1);
  CHECK(json["steps"]["drift_percent"] == 20);
  CHECK(json["time"]["start_up_us"] == 500'000);
  CHECK(json["idle"].empty());
  CHECK(json["findings"].empty());
}

TEST_CASE("tiny gaps mean launches, and a sample of very many steps is marked") {
  const TempDir dir;
  {
    MadeLog log(dir / "a.csv");
    for (std::uint64_t row = 0; row < 70'000; ++row) log.kernel("k", row * 10 * us, 2 * us);
  }
  const Json json = json_report({dir.path()});
  CHECK(json["findings"][0]["kind"] == "launch_bound");
  // What tracing adds to each launch is not at stake.
  CHECK(json["time"]["tracing_us"].get<double>() == doctest::Approx(70'000 * 1.8));
  CHECK(json["findings"][0]["stake_us"].get<double>() == doctest::Approx(69'999 * (8 - 1.8)));
  CHECK(json["steps"]["count"] == 70'000);
  CHECK(json["steps"]["estimated"] == true);
}

TEST_CASE("overlap goes to the kernel that began first, and copies and communication yield to kernels") {
  const TempDir dir;
  MadeLog(dir / "a.csv", {.options = {"gridsize3d", "threadblocksize"}})
      .copy("memcpyHtoD", 0, 3 * ms, 1000, 9)
      .kernel("primary", ms, 20 * ms)
      .kernel("dependent", 2 * ms, 20 * ms, {}, 8)
      .kernel("ncclDevKernel_AllReduce", 10 * ms, 15 * ms, {}, 10)
      .kernel("primary", 30 * ms, ms, {}, 8);
  const Json json = json_report({dir.path()});
  std::map<std::string, double> exclusive;
  for (const Json& activity : json["activities"]) exclusive[activity["name"]] = activity["exclusive_us"];
  CHECK(exclusive == std::map<std::string, double>{{"memcpyHtoD", 1000},
                                                   {"primary", 21'000},
                                                   {"dependent", 1000},
                                                   {"ncclDevKernel_AllReduce", 3000}});
  CHECK(json["gpus"][0]["busy_us"] == 23'000);
  CHECK(json["gpus"][0]["communication_us"] == 3000);
  CHECK_HOLDS(squeezed(cuprofile({"report", "--by", "stream", dir.path()}).out), " 8 primary\n");
  CHECK(json_report({"--by", "stream", dir.path()})["activities"].size() == 5);
  CHECK(summary({"--by", "shape", dir.path()}).of["primary"]["shape"] == "1024/256");
}

TEST_CASE("the ranks that are late are named, and not the one that waits") {
  const TempDir dir;
  for (unsigned rank = 0; rank < 4; ++rank) {
    MadeLog log(rank_log(dir.path(), rank));
    const std::uint64_t work_ns = rank == 0 ? ms : 4 * ms;
    for (std::uint64_t at = 0; at < 41 * ms; at += 4100 * us)
      log.kernel("compute", at, work_ns).kernel("ncclDevKernel_AllReduce", at + work_ns, 4100 * us - work_ns);
    write_notes(rank_log(dir.path(), rank), rank, 4);
  }
  const Json json = json_report({dir.path()});
  CHECK(json["findings"][0]["kind"] == "late_rank");
  CHECK(json["findings"][0]["title"] == "Waiting for ranks 1-3");
  CHECK(json["findings"][0]["stake_us"] == 30'000);
  CHECK(json["findings"][0]["cost"] == "up to 7.5000ms a rank at stake");
  CHECK_LACKS(json["findings"].dump(), "nccl");
  CHECK(json["ranks"][3]["rank"] == 0);
  CHECK(json["ranks"][3]["communication_us"] == 31'000);
  CHECK(json["gpus"][0]["busy_us"] == 10'000);
  CHECK_HOLDS(cuprofile({"report", dir.path()}).out, "rank 1 on node1 waits least");
}

TEST_CASE("a rank that only starts late is not the late rank") {
  // Rank 0 waits 1 s for rank 1 before the loop. In each of its 40 steps, rank 1 waits 3 ms and rank 0 0.1.
  for (const bool in_mpi : {true, false}) {
    CAPTURE(in_mpi);
    const TempDir dir;
    for (unsigned rank = 0; rank < 2; ++rank) {
      MadeLog log(rank_log(dir.path(), rank));
      std::string calls = "start,duration,thread,name\n";
      const auto wait = [&](const char* kernel, std::uint64_t at, std::uint64_t ns) {
        if (!in_mpi) log.kernel(kernel, at, ns);
        if (in_mpi) calls += concat(made_epoch_ns + at, ",", ns, ",1,MPI_Allreduce\n");
      };
      wait("ncclDevKernel_Broadcast", rank == 0 ? 0 : 999 * ms, rank == 0 ? 1000 * ms : ms);
      const std::uint64_t work_ns = rank == 0 ? 3900 * us : ms;
      for (std::uint64_t at = 1000 * ms; at < 1160 * ms; at += 4 * ms) {
        log.kernel("compute", at, work_ns);
        wait("ncclDevKernel_AllReduce", at + work_ns, 4 * ms - work_ns);
      }
      write_notes(rank_log(dir.path(), rank), rank, 2);
      if (in_mpi) write_file(rank_log(dir.path(), rank).string() + ".mpi.csv", calls);
    }
    const Json json = json_report({dir.path()});
    CHECK_HOLDS(json["findings"].dump(), "Waiting for rank 0 on node0");
    CHECK(json["ranks"][0]["rank"] == 0);
    CHECK(json["ranks"][0][in_mpi ? "mpi_us" : "communication_us"] == 1'004'000);
    CHECK(json["ranks"][0]["waiting_us"] == 4000);
    CHECK(json["ranks"][1]["waiting_us"] == 120'000);
  }
}

TEST_CASE("pageable copies and a shared GPU are found from timings") {
  const TempDir dir;
  for (unsigned rank = 0; rank < 2; ++rank) {
    MadeLog log(rank_log(dir.path(), rank), {.options = {"memtransfersize", "memtransferhostmemtype"}});
    for (std::uint64_t at = 0; at < 100 * ms; at += 10 * ms)
      log.kernel("k", at, 6 * ms).copy("memcpyHtoD", at + 6 * ms, 4 * ms, 1 << 24);
    write_notes(rank_log(dir.path(), rank), rank, 2);
  }
  CHECK(finding_kinds({dir.path()}) == "pageable_copies");
  write_notes(rank_log(dir.path(), 1), 1, 2, {{"host", "node0"}, {"device", "{uuid: GPU-0}"}});
  CHECK(finding_kinds({dir.path()}) == "shared_gpu pageable_copies");
}

TEST_CASE("on a shared GPU, the others' turns in a kernel's time are no imbalance") {
  const auto kinds = [](const std::string& host_of_rank_1) {
    const TempDir dir;
    for (unsigned rank = 0; rank < 2; ++rank) {
      MadeLog log(rank_log(dir.path(), rank));
      const std::uint64_t first = (rank == 0 ? 6 : 2) * ms;
      for (std::uint64_t at = 0; at < 160 * ms; at += 8 * ms)
        log.kernel("first", at, first).kernel("second", at + first, 8 * ms - first);
      write_notes(rank_log(dir.path(), rank), rank, 2,
                  {{"host", rank == 0 ? "node0" : host_of_rank_1},
                   {"device", concat("{uuid: GPU-", rank == 0 ? "node0" : host_of_rank_1, "}")}});
    }
    return finding_kinds({dir.path()});
  };
  CHECK(kinds("node0") == "shared_gpu");
  CHECK_HOLDS(kinds("node1"), "imbalance");
}

TEST_CASE("a step is not slow by the profiler's own wait for its writer") {
  const auto slow_steps = [](bool is_noted) {
    const TempDir dir;
    std::vector<std::string> saves;
    {
      MadeLog log(rank_log(dir.path(), 0));
      for (std::uint64_t step = 0, at = 0; step < 100; ++step, at += ms) {
        if (step % 10 == 5)
          saves.push_back(concat(made_epoch_ns + std::exchange(at, at + 2 * ms), ": ", 2 * ms));
        log.kernel("k", at, ms);
      }
    }
    write_notes(rank_log(dir.path(), 0), 0, 1,
                {{"saves", concat("{", is_noted ? join(saves, ", ") : "", "}")}});
    return json_report({dir.path()})["steps"]["slow"];
  };
  CHECK(slow_steps(false) == 10);
  CHECK(slow_steps(true) == 0);
}

TEST_CASE("diff compares the step and the idle time") {
  const TempDir dir;
  make_loop(dir / "before.csv");
  {
    MadeLog log(dir / "after.csv");
    for (std::uint64_t at = 0; at < 200 * ms; at += 4 * ms) log.kernel("fused", at, 4 * ms);
  }
  const std::string text = squeezed(cuprofile({"diff", dir / "before.csv", dir / "after.csv"}).out);
  CHECK_HOLDS(text, "10.000ms 4.0000ms -60.0% median step\n");
  CHECK_HOLDS(text, "6.7000ms 0ns -100.0% idle per step\n");
}

TEST_CASE("windows of tracesample are scaled and marked, and the time between them is not idle") {
  const TempDir dir;
  std::string windows = "start,duration\n";
  {
    // Windows of 100 ms: one at the start, and one in each of two further seconds. The GPU is busy 90%.
    MadeLog log(dir / "a.csv");
    for (const std::uint64_t start : {0 * ms, 600 * ms, 1900 * ms}) {
      windows += concat(made_epoch_ns + start, ",", 100 * ms, "\n");
      for (std::uint64_t at = start; at < start + 100 * ms; at += 10 * ms) log.kernel("k", at, 9 * ms);
    }
  }
  write_file(dir / "a.csv.windows.csv", windows);
  write_notes(dir / "a.csv", 0, 1, {{"trace_sample", "{percent: 10.00, whole_rows: 10, scale: 10.00}"}});
  const Json json = json_report({dir.path()});
  CHECK(json["activities"][0]["calls"] == 210);
  CHECK(json["activities"][0]["timed_calls"] == 30);
  CHECK(json["activities"][0]["total_us"] == 1'890'000);
  CHECK(json["activities"][0]["estimated"] == true);
  CHECK(json["gpus"][0]["busy_percent"] == 90);
  CHECK(json["time"]["idle_us"] == 210'000);
  CHECK(json["idle"][0]["longest_us"] == 1000);
  CHECK(json["idle"][0]["us"].get<double>() == doctest::Approx(210'000).epsilon(0.06));
  CHECK(json["steps"]["count"] == 210);
  CHECK(json["steps"]["slow"] == 0);
  CHECK_HOLDS(squeezed(cuprofile({"report", dir.path()}).out), "~1.8900s ~210 ~9.0000ms");
  CHECK(summary({dir.path()}).of["k"]["times"] == "windows");
}

TEST_CASE(
    "ranks whose logs were cut off at different times are compared by their sums, or until the first cut") {
  const TempDir dir;
  for (unsigned rank = 0; rank < 2; ++rank) {
    MadeLog log(rank_log(dir.path(), rank));
    for (std::uint64_t row = 0; row < 2 + 6 * rank; ++row) log.kernel("k", row * ms, ms);
    write_notes(rank_log(dir.path(), rank), rank, 2, {{"lost", concat("{size_limit: ", 8 - 6 * rank, "}")}});
  }
  CHECK(finding_kinds({dir.path()}).empty());
  CHECK(summary({dir.path()}).of["k"]["imbalance_percent"] == "0");
  for (unsigned rank = 0; rank < 2; ++rank) {
    write_file(rank_log(dir.path(), rank).string() + ".sums.csv",
               concat(sums_table.columns,
                      "\nwork,0,0,10000000,,,k,1x1x1,32x1x1,10,1000000,1000000\nwork,0,0,torn\n"));
  }
  Summary whole = summary({dir.path()});
  CHECK(whole.of["k"]["calls"] == "20");
  CHECK(whole.of["k"]["imbalance_percent"] == "0");
  CHECK_HOLDS(whole.warnings, "only the sums hold 10 rows");
  CHECK_HOLDS(whole.warnings, "sums.csv:3: line skipped");
  CHECK_HOLDS(summary({"--from", "1ms", dir.path()}).warnings, "cover only the rows");

  write_notes(rank_log(dir.path(), 0), 0, 2, {{"lost", "{write_failed: 99}"}});
  CHECK_HOLDS(summary({dir.path()}).warnings, "99 launches, but its sums hold only 10");
}

}  // namespace
}  // namespace cuprofile::test
