// The fit and the stalls, on made samples of kernels whose rates are known, and on recorded ones.
#include <fmt/format.h>

#include <random>

#include "common/format/side_tables.hpp"
#include "tests/report/json_report.hpp"
#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

constexpr std::uint64_t sample_ns = 1'000'000;
constexpr double peak_bytes_per_ns = 3000;

struct Rates {
  std::string name;
  double dram_percent = 0;
  double issue_percent = 0;
  double active_percent = 100;
};

const Rates streaming{"streaming", 90, 5};
const Rates computing{"computing", 2, 85};
const Rates waiting{"waiting", 15, 10};

/// A log, and the samples that a GPU would give for it. Each is off by up to 1 %.
class MadeRun {
 public:
  explicit MadeRun(const std::vector<std::string>& counters = {})
      : log_(path(), {.options = {"gpustarttimestamp", "gridsize3d", "threadblocksize", "streamid"},
                      .counters = counters}) {}

  std::filesystem::path path() const { return rank_log(directory.path(), 0); }
  MadeLog& log() { return log_; }
  std::uint64_t between(std::uint64_t low, std::uint64_t high) { return low + random_() % (high - low); }

  /// Returns its end.
  std::uint64_t launch(const Rates& rates, std::uint64_t start, std::uint64_t ns, std::uint32_t stream = 7) {
    log_.kernel(rates.name, start, ns, {}, stream);
    return run_unseen(rates, start, ns);
  }

  std::uint64_t run_unseen(const Rates& rates, std::uint64_t start, std::uint64_t ns) {
    const std::uint64_t end = start + ns;
    sums_.resize(std::max(sums_.size(), end / sample_ns + 1));
    for (std::uint64_t i = start / sample_ns; i <= end / sample_ns; ++i) {
      const auto overlap = std::min(end, (i + 1) * sample_ns) - std::max(start, i * sample_ns);
      const double share = static_cast<double>(overlap) / sample_ns;
      sums_[i].dram += share * rates.dram_percent;
      sums_[i].issue += share * rates.issue_percent;
      sums_[i].active = std::min(100.0, sums_[i].active + share * rates.active_percent);
    }
    return end;
  }

  std::uint64_t repeat(const std::vector<Rates>& kernels, int rounds) {
    std::uint64_t now = 0;
    for (int round = 0; round < rounds; ++round) {
      for (const Rates& rates : kernels)
        now = launch(rates, now + between(1000, 4000), between(80'000, 90'000));
    }
    return now;
  }

  /// `nvml` has the ends of NVML's lines, which share the time: power, energy, the two clocks, throttle
  /// reasons, processes, and the power limits.
  Json report(const std::string& nvml = "300000,150000,1980,2619,0,1") {
    log_.flush();
    write_notes(path(), 0, 1, notes);
    std::string text = concat(gpu_metrics_table.columns, "\n");
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const double noise = static_cast<double>(between(990, 1011)) / 1000;
      const auto [dram, issue, active] = sums_[i];
      const double bytes = noise * dram / 100 * peak_bytes_per_ns * sample_ns;
      text +=
          fmt::format("GPU-0,pm,{},{},{},{:.0f},{:.0f},{:.2f},1980000,{:.2f},{:.2f},,0,{}\n",
                      made_epoch_ns + i * sample_ns, sample_ns, multiprocessors, (1 - written_share) * bytes,
                      written_share * bytes, noise * dram, active, noise * issue, other_units);
    }
    const std::vector<std::string_view> ends = split(nvml, "\n");
    const std::uint64_t ns = sums_.size() * sample_ns / ends.size();
    for (std::size_t i = 0; i < ends.size(); ++i)
      text += concat("GPU-0,nvml,", made_epoch_ns + i * ns, ",", ns, std::string(17, ','), ends[i], "\n");
    write_file(concat(path().string(), gpu_metrics_table.suffix), text);
    const Outcome outcome = cuprofile({"report", "--json", directory.path()});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return Json::parse(outcome.out);
  }

  TempDir directory;
  std::map<std::string, std::string> notes;
  int multiprocessors = 132;
  double written_share = 0;           ///< Of the DRAM traffic.
  std::string other_units = "0,0,0";  ///< FP64, L2 and L1.

 private:
  struct Sum {
    double dram = 0, issue = 0, active = 0;
  };

  MadeLog log_;
  std::vector<Sum> sums_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time.
};

Json activity(const Json& report, const std::string& name) {
  for (const Json& entry : report["activities"]) {
    if (entry["name"].get<std::string>().starts_with(name)) return entry;
  }
  throw std::runtime_error("no activity " + name);
}

void check_fitted(const Json& report, const Rates& rates, const std::string& bound) {
  const Json figures = activity(report, rates.name)["gpu_metrics"];
  INFO(figures.dump());
  REQUIRE(figures["bound"] == bound);
  CHECK(std::abs(figures["issue_percent"].get<double>() - rates.issue_percent) < 2);
  const double off =
      figures["dram_bytes_per_second"].get<double>() - 1e7 * rates.dram_percent * peak_bytes_per_ns;
  CHECK(std::abs(off) < 0.02e9 * peak_bytes_per_ns);
  CHECK(std::abs(off) < figures["dram_bytes_per_second_error"].get<double>());
  CHECK(figures["warps_percent"].is_null());
}

void check_absent(const Json& report, const Rates& rates, const std::string& reason) {
  const Json figures = activity(report, rates.name)["gpu_metrics"];
  INFO(figures.dump());
  CHECK(figures["absent"] == reason);
  CHECK(figures["bound"].is_null());
  CHECK(figures["dram_read_bytes"].is_null());
}

/// As "kind name".
std::vector<std::string> findings(const Json& report) {
  std::vector<std::string> all;
  for (const Json& finding : report["findings"])
    all.push_back(
        concat(finding.value("kind", ""), " ", finding["name"].is_null() ? "" : finding.value("name", "")));
  return all;
}

TEST_CASE("a kernel is not called bound by latency where it may be at a peak that the samples do not show") {
  const Rates confined{"confined", 0, 11, 12};
  MadeRun run;
  run.repeat({streaming, confined, waiting}, 2000);
  check_fitted(run.report(), confined, "compute");
  SUBCASE("FP64 is not sampled") { run.other_units = ",0,0"; }
  SUBCASE("the job has green contexts") {
    run.notes = {{"format", "2"}, {"tables", "{gpu_samples: {missing: {bounds: green contexts}}}"}};
  }
  const Json report = run.report();
  check_fitted(report, streaming, "memory");
  CHECK(activity(report, "waiting")["gpu_metrics"]["bound"].is_null());
  CHECK(findings(report).empty());
}

TEST_CASE("kernels far shorter than a sample get their own rates, verdicts and findings") {
  MadeRun run;
  run.repeat({streaming, computing, waiting}, 2000);
  const Json report = run.report();
  check_fitted(report, streaming, "memory");
  check_fitted(report, computing, "compute");
  check_fitted(report, waiting, "latency");
  CHECK(activity(report, "streaming")["gpu_metrics"]["dram_read_bytes"].get<double>() ==
        doctest::Approx(0.9 * peak_bytes_per_ns * 85'000).epsilon(0.02));
  CHECK(findings(report) == std::vector<std::string>{"latency_bound waiting"});
  CHECK(report["findings"][0]["marks"]["stake_us"]["error"] > 0);
  CHECK(report["sampled_gpus"][0]["joules"] == 150);

  run.multiprocessors = 2000;
  const Json throttled = run.report("300000,150000,1200,2619,64,1");
  CHECK(activity(throttled, "waiting")["gpu_metrics"]["bound"] == "size");
  CHECK(is_among("throttling ", findings(throttled)));
}

TEST_CASE("a kernel's local memory is suspected where it can be much of its DRAM traffic") {
  const auto with_frame = [](int bytes, double written_share) {
    MadeRun run;
    run.written_share = written_share;
    run.repeat({streaming, computing}, 2000);
    write_file(run.path().string() + ".frames.csv", concat("method,bytes\nstreaming,", bytes, "\n"));
    return findings(run.report());
  };
  CHECK(with_frame(400, 0.5) == std::vector<std::string>{"suspect_spills streaming"});
  CHECK(with_frame(400, 0).empty());
  CHECK(with_frame(64, 0.5).empty());
}

TEST_CASE("blocks smaller than a warp are a finding, unless DRAM is the limit anyway") {
  const auto with_threads = [](std::uint32_t threads) {
    MadeRun run;
    run.log().block_threads = threads;
    run.repeat({streaming, computing}, 2000);
    return findings(run.report());
  };
  CHECK(with_threads(8) == std::vector<std::string>{"narrow_blocks computing"});
  CHECK(with_threads(24).empty());
}

TEST_CASE("a power cap is a finding only where someone has lowered it") {
  MadeRun run;
  run.repeat({computing}, 5000);
  const auto at_limits = [&](const std::string& limits) {
    return run.report("300000,150000,1980,2619,0,1\n300000,150000,1400,2619,4,1" + limits);
  };
  CHECK(findings(at_limits("")).empty());
  CHECK(findings(at_limits(",700000,700000")).empty());
  const Json lowered = at_limits(",300000,700000");
  REQUIRE(findings(lowered) == std::vector<std::string>{"throttling "});
  CHECK(contains(lowered["findings"][0]["evidence"].get<std::string>(), "a power limit of 300 W"));
  CHECK(contains(lowered["findings"][0]["cure"].get<std::string>(), "nvidia-smi -pl 700"));
}

TEST_CASE("streams that overlap are told apart, also if one's rows come far too late") {
  MadeRun run;
  const std::uint64_t end = run.repeat({computing, waiting}, 10'000);
  for (std::uint64_t now = 0; now < end;)
    now = run.launch({"beside", 70, 3}, now + run.between(1, 900'000), 400'000, 8);
  const Json report = run.report();
  check_fitted(report, computing, "compute");
  check_fitted(report, {"beside", 70, 3}, "memory");
}

TEST_CASE("what the samples cannot support is absent, with the reason") {
  MadeRun run;
  SUBCASE("kernels that always run together") {
    for (std::uint64_t now = 0; now < 500 * sample_ns;) {
      run.launch(streaming, now, 100'000, 8);
      now = run.launch(computing, now, 100'000);
      now = run.launch(waiting, now + run.between(1000, 4000), run.between(200'000, 300'000));
    }
    const Json report = run.report();
    check_absent(report, streaming, "inseparable");
    check_fitted(report, waiting, "latency");
  }
  SUBCASE("a short run") {
    run.repeat({streaming, computing}, 30);
    check_absent(run.report(), streaming, "few_samples");
  }
  SUBCASE("a rare kernel") {
    run.launch(waiting, run.repeat({streaming, computing}, 2000), 5000);
    check_absent(run.report(), waiting, "few_samples");
  }
  SUBCASE("a process that NVML counts") {
    run.repeat({streaming, computing}, 2000);
    check_absent(run.report("300000,150000,1980,2619,0,2"), streaming, "shared_gpu");
  }
  SUBCASE("a process that only the samples show") {
    for (std::uint64_t now = 0; now < 200 * sample_ns;)
      now = run.run_unseen(streaming, run.launch(computing, now, 200'000), 700'000);
    check_absent(run.report(), computing, "shared_gpu");
  }
  SUBCASE("another rank") {
    const auto other = rank_log(run.directory.path(), 1);
    MadeLog(other).kernel("other", 0, 1000).kernel("other", run.repeat({streaming, computing}, 2000), 1000);
    write_notes(other, 1, 2, {{"host", "node0"}, {"pid", "2"}, {"device", "{index: 0, uuid: GPU-0}"}});
    check_absent(run.report(), streaming, "shared_gpu");
  }
}

TEST_CASE("a kernel at a limit gets no cure for waste elsewhere") {
  MadeRun run({"gld_coherent", "gld_incoherent"});
  const std::uint64_t end = run.repeat({streaming, computing}, 2000);
  run.log()
      .kernel("streaming", end, 900'000, {32768, 229376})
      .kernel("computing", end + sample_ns, 900'000, {32768, 229376});
  CHECK(findings(run.report()) == std::vector<std::string>{"uncoalesced_loads streaming"});
}

TEST_CASE("an H100's samples give four verdicts, the stalled line, and curves") {
  const std::string recorded = built::source("examples/recorded/");
  const Json report = Json::parse(cuprofile({"report", "--json", recorded + "bounds"}).out);
  for (const auto& [name, bound] : {std::pair{"stream_through", "memory"},
                                    {"iterate(", "compute"},
                                    {"chase", "latency"},
                                    {"iterate_in_few", "size"}})
    CHECK(activity(report, name)["gpu_metrics"]["bound"] == bound);
  CHECK(activity(report, "stream_through")["gpu_metrics"]["dram_read_bytes"].get<double>() ==
        doctest::Approx(256 << 20).epsilon(0.05));

  const Json chase =
      activity(Json::parse(cuprofile({"report", "--json", recorded + "bounds_stalls"}).out), "chase");
  CHECK(chase["stalls"]["long_scoreboard"].get<double>() > 0.9);
  CHECK(chase["stall_lines"][0]["place"] == "examples/bounds.cu:37");

  const TempDir directory;
  REQUIRE(
      cuprofile({"export", "--to", "trace", "-o", directory / "trace.json", recorded + "bounds"}).status ==
      0);
  const Json events = Json::parse(read_file(directory / "trace.json"))["traceEvents"];
  CHECK(std::count_if(events.begin(), events.end(), [](const Json& event) {
          return event["ph"] == "C" && event["name"] == "GPU 0 DRAM (%)" && event["ts"] >= 0;
        }) > 100);
}

}  // namespace
}  // namespace cuprofile::test
