// `gpumetrics` and `stalls`.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "common/support/text.hpp"
#include "tests/shim/job.hpp"

using namespace cuprofile::test;

namespace {

Table gpu_table(const Job& job, const std::string& log = "app.csv") {
  return read_table(job.path(log + ".gpu.csv"));
}

bool are_all(const Strings& cells, const std::string& value) {
  return !cells.empty() && std::ranges::count(cells, value) == std::ssize(cells);
}

/// Every moment from the first sample to the last is in one line: a sample, merged ones, or a gap.
void check_is_unbroken(const Table& table) {
  long long end = 0;
  for (auto row : table.rows) {
    if (row["source"] == "nvml") continue;
    if (end != 0) REQUIRE(std::stoll(row["start"]) == end);
    end = std::stoll(row["start"]) + std::stoll(row["duration"]);
  }
}

}  // namespace

TEST_CASE("gpumetrics writes the frame of each kernel that has one, once") {
  const Job job("gpumetrics");
  CHECK(job.run("launch plain; launch spilling n=3; sync; launch spilling").empty());
  CHECK(read_file(job.path("app.csv.frames.csv")) == "method,bytes\nspilling,512\n");
}

TEST_CASE("gpumetrics writes a line for each interval, and power, across a context's end") {
  const Job job("gpumetrics;sampleinterval 1000;contextsuffix 0");
  CHECK(job.run("launch a; sleep 150; reset; launch b; sleep 150").empty());
  const Table table = gpu_table(job);
  const Table samples = table.where("source", "pm");
  CHECK(samples.size() >= 298);
  CHECK(are_all(table.column("gpu"), job.log().notes["device.uuid"]));
  CHECK(are_all(samples.column("duration"), "1000000"));
  CHECK(are_all(samples.column("dram_read_bytes"), "1000000000"));
  CHECK(are_all(samples.column("nvlink_write_bytes"), "2000000"));
  CHECK(are_all(samples.column("tensor_percent"), "12.50"));
  check_is_unbroken(table);

  const Table power = table.where("source", "nvml");
  CHECK(are_all(power.column("power_mw"), "300000"));
  CHECK(are_all(power.column("power_limit_mw"), "300000"));
  CHECK(are_all(power.column("default_power_limit_mw"), "700000"));
  CHECK(are_all(power.column("memory_mhz"), "2619"));
  CHECK(are_all(power.column("throttle"), "4"));
  CHECK(are_all(power.column("processes"), "1"));
  CHECK(are_all(power.column("dram_percent"), ""));
  CHECK(1e6 * power.sum("energy_mj") / power.sum("duration") == doctest::Approx(300).epsilon(0.2));

  const Log log = job.log();
  CHECK(log.notes.all_below("tables.gpu_samples.sources") == Strings{"pm", "nvml"});
  CHECK(log.notes.all_below("tables.gpu_samples.missing").empty());
  CHECK(log.column("gridsizeX").front() == "1024");
}

TEST_CASE("where PM sampling is refused, NVML's sampler runs, and the notes say why") {
  const auto check_refused = [](const Job& job, const std::string& reason) {
    job.run("launch a; sleep 100");
    CHECK(has(job.log().notes["tables.gpu_samples.missing.pm"], reason));
    CHECK(job.log().notes.all_below("tables.gpu_samples.sources") == Strings{"nvml", "gpm"});
    CHECK(are_all(gpu_table(job).column("dram_percent"), "10.00"));
    CHECK(job.log().size() == 1);
  };
  check_refused(Job("gpumetrics").fail("cuptiPmSamplingSetConfig=26"), "DCGM");
  check_refused(Job("gpumetrics").fail("cuptiProfilerInitialize=35"), "no permission");
  check_refused(Job("gpumetrics").use_fakes("driver", "cupti12"), "CUDA 12.8");
  check_refused(Job("gpumetrics;active_warps"), "hardware counters");
}

TEST_CASE("gpumetrics samples by cycles on Turing, beside SASS counters, and without NVML") {
  Job job("gpumetrics;gld_incoherent");
  job.set("FAKE_COMPUTE_CAPABILITY", "75").fail("nvmlInit_v2=4").run("launch strided; sleep 50");
  CHECK(are_all(gpu_table(job).column("source"), "pm"));
  CHECK(are_all(gpu_table(job).column("l1_percent"), ""));
  CHECK(job.log().column("gld_incoherent") == Strings{"229376"});
  CHECK(has(job.log().notes["tables.gpu_samples.missing.nvml"], "no permission"));
}

TEST_CASE("a counter that the chip has and this GPU lacks is left out") {
  Job job("gpumetrics");
  CHECK(job.set("FAKE_NO_NVLINK", "1").run("launch a; sleep 20").empty());
  const Table samples = gpu_table(job).where("source", "pm");
  CHECK(are_all(samples.column("nvlink_read_bytes"), ""));
  CHECK(are_all(samples.column("pcie_write_bytes"), "4000000"));
}

TEST_CASE("figures that this CUPTI lacks, or that find no room in the pass, are named") {
  Job job("gpumetrics;sampleinterval 1000");
  job.use_fakes("driver", "cupti12_8").set("FAKE_NO_ROOM_FOR_FP64", "1").run("launch a; sleep 20");
  CHECK(has(job.log().notes["tables.gpu_samples.missing.figures"],
            "dram_read_bytes, dram_write_bytes, fp64_percent on GH100; that of CUDA 12.9"));
  CHECK(are_all(gpu_table(job).where("source", "pm").column("l2_percent"), "12.50"));
}

TEST_CASE("an instance of MIG gets its board's power, and its own curves") {
  Job job("gpumetrics");
  job.set("FAKE_MIG", "1").fail("cuptiPmSamplingEnable=27").run("launch a; sleep 100");
  CHECK(are_all(gpu_table(job).column("power_mw"), "300000"));
  CHECK(are_all(gpu_table(job).column("dram_percent"), "10.00"));
}

TEST_CASE("no launch runs while a sampler keeps CUPTI's profiler initialized") {
  for (const char* sampler : {"gpumetrics", "stalls"}) {
    Job job(sampler);
    job.set("FAKE_TRACE", job.path("calls")).run("launch a n=2");
    const std::string calls = read_file(job.path("calls"));
    CHECK(calls.rfind("cuptiProfilerInitialize") < calls.rfind("cuptiProfilerDeInitialize"));
    CHECK(calls.rfind("cuptiProfilerDeInitialize") < calls.rfind("cuLaunchKernel"));
  }
  Job old("gpumetrics");
  CHECK(said_once(old.use_fakes("driver", "cupti12_8").run("launch a; sleep 20"), "three times slower"));
  CHECK(old.log().notes.all_below("tables.gpu_samples.sources") == Strings{"nvml", "gpm"});
}

TEST_CASE("green contexts are noted, as their kernels cannot fill the GPU") {
  const Job job("gpumetrics");
  job.run("launch a; green");
  CHECK(has(job.log().notes["tables.gpu_samples.missing.bounds"], "green contexts"));
}

TEST_CASE("lost samples are a stated gap, and sampling goes on after it") {
  Job job("gpumetrics;sampleinterval 2000");
  const bool by_overflow = [] {
    SUBCASE("the hardware's buffer overflows, under CUPTI 12") { return true; }
    SUBCASE("the process is stopped until the image is too small") {}
    return false;
  }();
  if (by_overflow) job.use_fakes("driver", "cupti12_8").fail("cuptiPmSamplingDecodeData#3=8");
  const auto process = job.start("launch a; sleep 400; touch running; await resumed; sleep 900");
  REQUIRE(job.await_file("running"));
  if (!by_overflow) {
    kill(process->pid(), SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(1600));
    kill(process->pid(), SIGCONT);
  }
  job.touch("resumed");
  CHECK(has(finish(*process).err, "gpumetrics has gaps"));
  const Table table = gpu_table(job);
  CHECK(table.where("source", "gap").size() == 1);
  CHECK(job.log().notes.number("tables.gpu_samples.gaps") == 1);
  CHECK(are_all(table.where("source", "pm").column("pcie_read_bytes"), "4000000"));
  check_is_unbroken(table);
}

TEST_CASE("with CUPTI 13, an overflow ends the sampling, and the notes say when") {
  Job job("gpumetrics");
  CHECK(said_once(job.fail("cuptiPmSamplingDecodeData#3=8").run("launch a; sleep 1200"), "not read in time"));
  CHECK(has(job.log().notes["tables.gpu_samples.missing.pm"], "it ended at"));
}

TEST_CASE("near the size limit, and where nothing is traced, samples are merged") {
  const auto check_merges = [](const Job& job, const std::string& script) {
    job.run(script);
    const Table table = gpu_table(job);
    const Table merged = table.where("source", "merged");
    CHECK(table.where("source", "pm").size() >= 20);
    CHECK(merged.sum("duration") > 200'000'000);
    CHECK(merged.sum("dram_read_bytes") == 1000 * merged.sum("duration"));
    CHECK(are_all(merged.column("dram_percent"), "12.50"));
    CHECK(job.log().notes.number("tables.gpu_samples.lost") == 0);
    check_is_unbroken(table);
  };
  check_merges(Job("gpumetrics;maxlogsize 10K"), "launch a; sleep 800");
  check_merges(Job("gpumetrics;enableonstart 0"),
               "launch a; sleep 300; profiler start; launch b us=50000; sync; profiler stop");
}

TEST_CASE("stalls sums samples by function, line and reason, in each context in turn") {
  Job job("stalls");
  SUBCASE("Hopper") {}
  SUBCASE("consumer Blackwell") { job.set("FAKE_COMPUTE_CAPABILITY", "120"); }
  job.run("launch a lineinfo n=2; sleep 250; launch a lineinfo; launch b; reset; launch c");
  CHECK(read_file(job.path("app.csv.stalls.csv")) ==
        "function,file,line,reason,samples\n"
        "a,/src/kernels.cu,11,long_scoreboard,27\n"
        "a,/src/kernels.cu,12,selected,3\n"
        "b,,,long_scoreboard,9\n"
        "b,,,selected,1\n"
        "c,,,long_scoreboard,9\n"
        "c,,,selected,1\n");
  CHECK_FALSE(std::filesystem::exists(job.path("app.ctx1.csv.stalls.csv")));
}

TEST_CASE("of the processes on a GPU one samples, whichever sampler each wants, and all keep their rows") {
  for (const auto& [first, second] :
       {std::pair{"stalls", "stalls"}, {"gpumetrics", "stalls"}, {"stalls", "gpumetrics"}}) {
    Job job(first);
    const auto holder = job.set("FAKE_GPU_DIR", job.path()).start("launch a; touch running; await done");
    REQUIRE(job.await_file("running"));
    CHECK(job.set("CUPROFILE_OPTIONS", second).set("CUDA_PROFILE_LOG", "b.csv").run("launch b n=3").empty());
    job.touch("done");
    CHECK(finish(*holder).err.empty());
    const Log log = job.log("b.csv");
    CHECK(log.size() == 3);
    CHECK(log.notes["tables.stalls.missing.pc"] + log.notes["tables.gpu_samples.missing.pm"] ==
          "another process samples this GPU");
    CHECK(job.log().notes["tables.stalls.sources.0"] + job.log().notes["tables.gpu_samples.sources.0"] != "");
  }
}

TEST_CASE("of containers that start stalls together one samples, and all keep their rows") {
  // With other UUIDs they cannot agree by name.
  Job job("stalls");
  job.set("FAKE_GPU_DIR", job.path());
  std::vector<std::unique_ptr<Process>> containers;
  const Strings names{"a", "b", "c"};
  for (const std::string& name : names) {
    job.set("FAKE_MACHINE", job.path(name)).set("CUDA_PROFILE_LOG", name + ".csv");
    containers.push_back(job.start(cuprofile::concat(
        "touch ready_", name, "; await go; launch k; touch running_", name, "; await done")));
  }
  for (const std::string& name : names) REQUIRE(job.await_file("ready_" + name));
  job.touch("go");
  for (const std::string& name : names) REQUIRE(job.await_file("running_" + name));
  job.touch("done");
  std::string sources;
  for (std::size_t i = 0; i < names.size(); ++i) {
    CHECK(finish(*containers[i]).status == 0);
    CHECK(job.log(names[i] + ".csv").size() == 1);
    sources += job.log(names[i] + ".csv").notes["tables.stalls.sources.0"];
  }
  CHECK(sources == "pc");
}

TEST_CASE("stalls keeps no buffer of a context that has ended" * doctest::skip(is_sanitized)) {
  const auto kib_after = [](int contexts) {
    const std::string out =
        Job("stalls")
            .attempt("repeat " + std::to_string(contexts) + " { create; destroy }; status RssAnon")
            .out;
    return std::stol(out.substr(out.find_first_of("0123456789")));
  };
  CHECK(kib_after(60) - kib_after(10) < 10'000);
}

TEST_CASE("stalls stays off where it would break CUPTI") {
  Job job("stalls");
  const int counters = open(job.path("gpu0").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  REQUIRE(flock(counters, LOCK_EX) == 0);
  CHECK(said_once(job.set("FAKE_GPU_DIR", job.path()).run("launch a"), "counters are busy"));
  close(counters);
  CHECK(job.log().size() == 1);
  CHECK(said_once(Job("stalls").use_fakes("driver", "cupti12_8").run("launch a"), "CUDA 12.9"));
}

TEST_CASE("of stalls and what it excludes, the later line is rejected with the reason") {
  for (const std::string other : {"gpumetrics", "branch", "active_warps", "tracesample 5"}) {
    CHECK(said_once(Job("stalls;" + other).run("init"), "ignoring '" + other));
    CHECK(said_once(Job(other + ";stalls").run("init"), "came first"));
  }
  CHECK(Job("gpumetrics;gpumetrics 0;stalls;cta_launched").run("launch a").empty());
}

TEST_CASE("CUDA_PROFILE_CONFIG takes a ready config's name, unless a file has it") {
  Job job;
  job.set("CUDA_PROFILE_CONFIG", "overview").set("FAKE_MACHINE", job.path());
  std::filesystem::create_directory(job.path("overview"));
  job.run("launch a");
  CHECK(job.log().notes["tables.gpu_samples.sources.0"] == "pm");
  write_file(job.path("timeline"), "regperthread\n");
  CHECK(job.set("CUDA_PROFILE_CONFIG", "timeline").run("launch a").empty());
  CHECK(job.log().column("regperthread") == Strings{"16"});
  CHECK(job.log().column("gridsizeX") == Strings{""});
}

TEST_CASE("a sampler that hangs holds up neither the rows nor the exit") {
  for (const auto& [line, call] : {std::pair{"gpumetrics", "nvmlInit_v2=hang"},
                                   {"gpumetrics", "cuptiPmSamplingDecodeData#2+=hang"},
                                   {"stalls", "cuptiPCSamplingGetData#2+=hang"}}) {
    Job job(line);
    job.with_short_limits().without_leak_check().fail(call);
    CHECK(said_once(job.run("launch a; sleep 350; launch b; sync"), "does not answer"));
    CHECK(job.log().size() == 2);
  }
}
