#include <nlohmann/json.hpp>

#include "tests/fake/fake.hpp"
#include "tests/support/built.hpp"

using namespace cuprofile::test;
using namespace cuprofile::test::built;
using nlohmann::json;

namespace {

/// The first finding with this status, as "topic: text -> remedy".
std::string first(const std::string& status, const Variables& variables, const Words& options = {}) {
  const TempDir dir;
  Variables all = on_fake_gpu(variables);
  all.emplace("CUDA_INJECTION64_PATH", shim());
  all.emplace("FAKE_MACHINE", dir.path());
  const Outcome outcome = run(Words{command(), "doctor", "--json"} + options, all, dir.path());
  const json answer = json::parse(outcome.out);
  CHECK(outcome.status == (status == "failure" ? 1 : 0));
  CHECK(answer["ok"] == (status != "failure"));
  for (const json& finding : answer["findings"]) {
    if (finding["status"] != status) continue;
    return cuprofile::concat(finding.value("topic", ""), ": ", finding.value("text", ""), " -> ",
                             finding.value("remedy", ""));
  }
  return "";
}

void check_fails(const Variables& variables, const std::string& topic, const std::string& words,
                 const Words& options = {}) {
  const std::string failure = first("failure", variables, options);
  CHECK_MESSAGE(failure.starts_with(topic + ": "), failure);
  CHECK_HOLDS(failure, words);
}

}  // namespace

TEST_CASE("where profiling works the doctor says so, and leaves the user's log alone") {
  const TempDir dir;
  write_file(dir / "profile.log", "precious");
  const Variables variables = on_fake_gpu({{"CUDA_INJECTION64_PATH", shim()},
                                           {"CUDA_PROFILE", "1"},
                                           {"CUPROFILE_OPTIONS", "devices 5"},
                                           {"FAKE_MACHINE", dir.path()},
                                           {"FAKE_DEVICES", "2"}});
  const json answer =
      json::parse(output_of({command(), "doctor", "--json", "--device", "1"}, variables, dir.path()));
  CHECK(answer["devices"].size() == 2);
  CHECK(answer["devices"][1]["compute_capability"] == "9.0");
  CHECK(answer["cupti"]["library"] == fake_directory("cupti13") + "/libcupti.so.13");
  CHECK(answer["trial"]["device"] == 1);
  CHECK(answer["trial"]["gld_incoherent"] == 7168);
  for (const json& finding : answer["findings"]) CHECK_MESSAGE(finding["status"] == "ok", finding.dump());

  CHECK(output_of({command(), "doctor"}, variables, dir.path()).ends_with("\nProfiling works.\n"));
  CHECK(read_file(dir / "profile.log") == "precious");
  CHECK(std::distance(std::filesystem::directory_iterator(dir.path()), {}) == 1);
}

TEST_CASE("each failure names its remedy") {
  check_fails({{"FAKE_STUB", "1"}}, "driver", "stub");
  check_fails({{"FAKE_FAIL", "cuInit=100"}, {"CUDA_VISIBLE_DEVICES", "9"}}, "driver",
              "CUDA_VISIBLE_DEVICES is '9'");
  check_fails({{"CUDA_INJECTION64_PATH", "/nsight/libToolsInjection64.so"}}, "shim", "another tool");
  check_fails({{"CUDA_INJECTION64_PATH", "/gone/libcuprofile.so"}}, "shim", "cuprofile env");
  check_fails({{"CUDA_PROFILE_LOG", "/dev/null/a.log"}}, "log", "CUDA_PROFILE_LOG");
  check_fails({{"CUPROFILE_CUPTI", fake_directory("cupti_too_old")}}, "cupti", "too old");
  check_fails({{"FAKE_OTHER_TOOL", "Nsight"}}, "timings", "other profiler");
  check_fails({{"FAKE_FAIL", "cuptiSassMetricsEnable=35"}}, "counters",
              "-> Counters are restricted to administrators");
  check_fails({{"FAKE_COMPUTE_CAPABILITY", "70"}}, "counters",
              "-> This GPU is too old for the CUPTI of CUDA 13");
}

TEST_CASE("what leaves the known counter right is a warning") {
  CHECK_HOLDS(first("warning", {{"CUDA_INJECTION64_PATH", ""}}), "is not in the environment");
  CHECK_HOLDS(first("warning", {{"FAKE_FAIL", "cuptiRangeProfilerStart=26"}}), "DCGM");
  CHECK_HOLDS(first("warning", {{"FAKE_MPS", "1"}, {"FAKE_FAIL", "cuptiRangeProfilerEnable=27"}}),
              "-> MPS is in the way");
}

TEST_CASE("a sampler that is refused is a warning, with what runs in its place") {
  const std::string refused = first("warning", {{"FAKE_FAIL", "cuptiPmSamplingStart=35"}});
  CHECK_HOLDS(refused, "gpumetrics: there are NVML's curves");
  CHECK_HOLDS(refused, "-> Counters are restricted");
  CHECK_HOLDS(first("warning", {{"FAKE_FAIL", "nvmlInit_v2"}}), "no power and clocks");
  CHECK_HOLDS(first("warning", {{"FAKE_FAIL", "cuptiPCSamplingGetData"}}), "stalls: there are no samples");
}

TEST_CASE("a driver that hangs or crashes does not take the doctor along") {
  check_fails({{"FAKE_FAIL", "cuInit=hang"}}, "driver", "cuInit hung for 2 s", {"--timeout", "2"});
  check_fails({{"FAKE_FAIL", "cuLaunchKernel=crash"}}, "timings", "cuLaunchKernel ");
}

TEST_CASE("a device that is not there is bad usage") {
  const Outcome outcome = run({command(), "doctor", "--device", "3"}, on_fake_gpu());
  CHECK(outcome.status == 2);
  CHECK_HOLDS(outcome.err, "the visible devices are 0 to 0");
}
