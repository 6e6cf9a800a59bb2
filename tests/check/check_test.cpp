#include <nlohmann/json.hpp>

#include "tests/check/command.hpp"

namespace cuprofile::test {
namespace {

const std::string coalescing = source_path("configs/coalescing.cfg");

struct Checked {
  Outcome outcome;
  nlohmann::json json;

  Names list(const char* key) const { return json.at(key).get<Names>(); }
  std::string text(const char* key) const { return json.at(key).get<std::string>(); }
  std::string reason(std::size_t index) const { return json.at("rejected").at(index).at("reason"); }
};

Checked run_check(const Variables& variables, Names arguments = {}) {
  arguments.insert(arguments.begin(), {"check", "--json"});
  const Outcome outcome = run_cuprofile(arguments, variables);
  return {outcome, nlohmann::json::parse(outcome.out)};
}

std::string hints_of(const Variables& variables) {
  const Checked checked = run_check(variables);
  CHECK(checked.outcome.status == 0);
  return join(checked.list("hints"), "\n");
}

std::string hints_for(const char* options) { return hints_of({{"CUPROFILE_OPTIONS", options}}); }

TEST_CASE("rank 3 of an MPI job with the coalescing counters") {
  const Checked checked = run_check({{"CUDA_PROFILE", "1"},
                                     {"CUDA_PROFILE_CSV", "1"},
                                     {"CUDA_PROFILE_LOG", "out/app.profile.csv"},
                                     {"CUDA_PROFILE_CONFIG", coalescing},
                                     {"OMPI_COMM_WORLD_RANK", "3"}});
  CHECK(checked.outcome.status == 0);
  CHECK(checked.outcome.err.empty());
  CHECK(checked.text("log") == "out/app.profile.rank3.csv");
  CHECK(checked.text("format") == "csv");
  CHECK(join(checked.list("columns"), ",") ==
        "method,gputime,cputime,occupancy,gld_coherent,gld_incoherent,gst_coherent,gst_incoherent,streamid,"
        "gpustarttimestamp");
  CHECK(checked.list("counters") ==
        Names{"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"});
  CHECK(checked.list("warnings") == Names{});
}

TEST_CASE("an empty environment gives the defaults") {
  const Checked checked = run_check({});
  CHECK(checked.outcome.status == 0);
  CHECK(checked.text("log") == "profile.log");
  CHECK(checked.text("format") == "kvp");
  CHECK(checked.list("counters") == Names{});
}

TEST_CASE("a descriptor or a device keeps its name on every rank") {
  for (const std::string path : {"/dev/stderr", "/dev/null"}) {
    CHECK(run_check({{"CUDA_PROFILE_LOG", path}, {"PMI_RANK", "3"}}).text("log") == path);
  }
}

TEST_CASE("the argument wins over both variables") {
  const Checked checked =
      run_check({{"CUDA_PROFILE_CONFIG", "/"}, {"COMPUTE_PROFILE_CONFIG", "/"}}, {coalescing});
  CHECK(checked.outcome.status == 0);
  CHECK(checked.list("counters").size() == 4);
}

TEST_CASE("warnings give status 1, with the log's line and the reason") {
  const Variables variables = {{"CUPROFILE_OPTIONS", "dynmemperblock;branch"}, {"CUDA_PROFILE", "maybe"}};
  const Checked checked = run_check(variables, {coalescing});
  CHECK(checked.outcome.status == 1);
  CHECK(checked.list("warnings") ==
        Names{"NV_Warning: Ignoring the invalid profiler config option: dynmemperblock",
              "NV_Warning: Signal branch can not be profiled in this run.",
              "CUDA_PROFILE=maybe is neither 1 nor 0, and counts as 0"});
  CHECK_CONTAINS(checked.reason(0), "dynsmemperblock");

  const Outcome text = run_cuprofile({"check", coalescing}, variables);
  CHECK(text.status == 1);
  for (const std::string& warning : checked.list("warnings")) CHECK_CONTAINS(text.out, warning);
  CHECK_CONTAINS(text.out, "CUPROFILE_OPTIONS:1: ignoring 'dynmemperblock': " + checked.reason(0));
  CHECK_CONTAINS(text.out, join(checked.list("columns"), ","));
  CHECK(run_check({{"CUDA_PROFILE_CSV", "2"}}).outcome.status == 1);
}

TEST_CASE("a config that cannot be read gives status 2 and its cause") {
  const Checked missing = run_check({}, {"missing.cfg"});
  CHECK(missing.outcome.status == 2);
  CHECK_CONTAINS(missing.outcome.err, "missing.cfg: No such file or directory");
  CHECK_CONTAINS(missing.list("warnings").at(0), "missing.cfg");
  CHECK(run_cuprofile({"check"}, {{"CUDA_PROFILE_CONFIG", "/"}}).status == 2);
  CHECK(run_cuprofile({"check", ""}).status == 2);
  CHECK(run_cuprofile({"check", "/dev/null"}).status == 0);
}

TEST_CASE("the JSON is valid whatever bytes the names hold") {
  const Checked checked =
      run_check({{"CUDA_PROFILE_LOG", "caf\xe9\".log"}, {"CUPROFILE_OPTIONS", "\xff\"\\"}});
  CHECK(checked.text("log") == "caf\ufffd\".log");
  CHECK(checked.list("warnings").size() == 1);
}

TEST_CASE("it points out when the shim is not in the environment, or profiling is off") {
  const TempDir dir;
  const std::string shim = dir / "libcuprofile.so";
  CHECK_CONTAINS(hints_of({}), "CUDA_INJECTION64_PATH is not set");
  CHECK_CONTAINS(hints_of({}), "off until CUDA_PROFILE=1");
  CHECK_CONTAINS(hints_of({{"CUDA_PROFILE", "1"}, {"COMPUTE_PROFILE", "0"}}), "off by COMPUTE_PROFILE");
  CHECK_CONTAINS(hints_of({{"CUDA_INJECTION64_PATH", "/opt/other.so"}}), "names another tool");
  CHECK_CONTAINS(hints_of({{"CUDA_INJECTION64_PATH", shim}}), "cannot be read");
  write_file(shim, "");
  CHECK(
      hints_of({{"CUDA_INJECTION64_PATH", shim}, {"CUDA_PROFILE", "1"}, {"CUDA_PROFILE_CSV", "1"}}).empty());
  CHECK_FALSE(contains(hints_of({{"LD_PRELOAD", dir / "absent/libcuprofile.so"}}), "the shim"));
}

TEST_CASE("it points out what the Visual Profiler hides or refuses") {
  const Checked checked = run_check({{"CUPROFILE_OPTIONS", "branch instructions gld_coherent local_load"}});
  CHECK(checked.list("hidden_in_viewer") == Names{"instructions", "gld_coherent"});
  CHECK_CONTAINS(hints_for("branch instructions"), "the Visual Profiler hides instructions;");
  CHECK_CONTAINS(hints_for(""), "imports only CSV");
  CHECK_CONTAINS(hints_for("profilelogformat CSV;strict;streamid"), "refuses this log");
  CHECK_FALSE(contains(hints_for("profilelogformat CSV;strict;streamid;gpustarttimestamp"), "Visual"));
}

TEST_CASE("it points out what would leave the user with less than expected") {
  CHECK_CONTAINS(hints_of({{"CUDA_PROFILE_LOG", "."}}), "cannot be written");
  CHECK_CONTAINS(hints_for("ranks 1"), "writes no log");
  CHECK_CONTAINS(hints_for("branch;counterranks 1"), "counts no launch");
  CHECK_CONTAINS(hints_for("enableonstart 0"), "cudaProfilerStart");
  CHECK_CONTAINS(hints_for("countersample 10;cta_launched"), "has no counter");
  CHECK_CONTAINS(hints_for("sourcelines;active_cycles"), "needs a SASS counter");
  CHECK_CONTAINS(hints_for("active_cycles"), "--chip");
  CHECK_CONTAINS(hints_for("warp_serialize"), "CUPTI of CUDA 13");
  CHECK_CONTAINS(hints_for("branch"), "gputime is not the kernel's own");
  CHECK_FALSE(contains(hints_for("branch;counterbudget 2"), "gputime"));
}

TEST_CASE("--chip without a libcupti says so") {
  const Outcome outcome =
      run_cuprofile({"check", "--chip", "GH100"}, {{"CUPROFILE_CUPTI", "absent/libcupti.so"}});
  CHECK(outcome.status == 2);
  CHECK_CONTAINS(outcome.err, "no usable libcupti");
}

TEST_CASE("--chip judges hardware metrics" * doctest::skip(real_cupti() == nullptr)) {
  const auto on = [](const char* chip, const char* options) {
    return run_check({{"CUPROFILE_OPTIONS", options}}, {"--chip", chip});
  };
  CHECK(on("GH100", "active_warps active_cycles dram__bytes_read.sum").outcome.status == 0);
  CHECK(on("gh100", "warp_serialize branch").list("counters") == Names{"warp_serialize", "branch"});
  CHECK(on("GA10B", "dram__bytes_read.sum").outcome.status == 1);

  const Checked typos = on("H100", "dram__bytes_raed.sum l1tex__t_sector_hit_rate active_cycles");
  CHECK(typos.list("counters") == Names{"active_cycles"});
  CHECK(typos.reason(0) == "GH100 has no metric dram__bytes_raed.sum; the nearest is dram__bytes_read.sum");
  CHECK_CONTAINS(typos.reason(1), "the nearest is l1tex__t_sector_hit_rate.ratio");

  const Checked passes = on("GH100",
                            "counterlimit 8;l1_global_load_hit l1_global_load_miss l1_local_load_hit "
                            "l1_local_load_miss;sm__throughput.avg.pct_of_peak_sustained_elapsed");
  CHECK(passes.list("counters").at(0) == "l1_global_load_hit");
  CHECK_CONTAINS(passes.reason(0), "split the config");

  const Outcome unknown = run_cuprofile({"check", "--chip", "G80"});
  CHECK(unknown.status == 2);
  CHECK_CONTAINS(unknown.err, "GH100");
}

}  // namespace
}  // namespace cuprofile::test
