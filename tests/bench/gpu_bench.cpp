// What the shim costs on a GPU, beside the bare run, the floor and NVIDIA's tools. The contenders of a case
// take turns, and each figure is a median.
//
//   gpu_bench [--rounds N] [CASE...]

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "tests/shim/written_log.hpp"
#include "tests/support/process.hpp"

namespace {

namespace fs = std::filesystem;
using namespace cuprofile::test;

const std::string coalescing = "gld_coherent;gld_incoherent;gst_coherent;gst_incoherent";
int rounds = 5;

fs::path here() { return fs::read_symlink("/proc/self/exe").parent_path(); }
fs::path shim() { return fs::weakly_canonical(here() / "../../lib/libcuprofile.so"); }

struct Contender {
  Variables variables;
  std::vector<std::string> prefix;
  long launches_divisor = 1;  ///< For one that is too slow for the whole load.
};

struct Result {
  double microseconds = 0;  ///< For each launch, or each round of a mix.
  double whole_seconds = 0;
  double early_mib = 0;
  double peak_mib = 0;
  long rows = 0;
  long lost = 0;
  long counted = 0;
  std::string log;  ///< Only if it is short.
};

Contender bare() { return {}; }
Contender loaded() { return {{{"CUDA_INJECTION64_PATH", shim()}}}; }
Contender floor_client() { return {{{"CUDA_INJECTION64_PATH", here() / "libbench_floor.so"}}}; }

Contender profiled(const std::string& options = "") {
  return {{{"CUDA_INJECTION64_PATH", shim()},
           {"CUDA_PROFILE", "1"},
           {"CUDA_PROFILE_CSV", "1"},
           {"CUDA_PROFILE_LOG", "log.csv"},
           {"CUPROFILE_OPTIONS", options}}};
}

/// Nsight Compute brings a copy, which is not on the path.
Contender nsight_systems() {
  const std::string found =
      run({"sh", "-c",
           "command -v nsys || ls /opt/nvidia/nsight-compute/*/host/target-linux-*/nsys "
           "/usr/local/cuda/nsight-compute*/host/target-linux-*/nsys"})
          .out;
  if (found.empty()) throw std::runtime_error("nsys was not found");
  return {
      {},
      {lines_of(found)[0], "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none", "-o", "report"}};
}

Contender nsight_compute(long launches_divisor) {
  const std::string metrics =
      "memory_l2_theoretical_sectors_global,memory_l2_theoretical_sectors_global_ideal,"
      "smsp__sass_inst_executed_op_global_ld.sum,smsp__sass_inst_executed_op_global_st.sum";
  return {{},
          {"ncu", "--clock-control", "none", "--cache-control", "none", "--metrics", metrics, "-o", "report"},
          launches_divisor};
}

double number_after(const std::string& text, const std::string& word) {
  const std::size_t at = text.find(word + " ");
  return at == std::string::npos ? 0 : std::strtod(text.c_str() + at + word.size(), nullptr);
}

Result run_once(const Contender& contender, const std::string& workload, long launches) {
  const TempDir directory;
  std::vector<std::string> command = contender.prefix;
  command.insert(command.end(), {here() / "bench_workloads", workload,
                                 std::to_string(launches / contender.launches_divisor)});
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome =
      Process(command, contender.variables, directory.path()).wait(std::chrono::seconds(500));
  Result result{number_after(outcome.out, "result"),
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
                number_after(outcome.out, "early") / 1024, static_cast<double>(outcome.peak_kib) / 1024};
  if (result.microseconds == 0)
    throw std::runtime_error(command[0] + " failed: " + outcome.out + outcome.err);
  if (contender.variables.contains("CUDA_PROFILE")) {
    const Notes notes(directory / "log.csv.yaml");
    result.rows = notes.number("rows");
    result.lost = notes.total("lost");
    result.counted = notes.number("counted");
    if (result.rows < launches) fmt::print("  warning: {} rows, {} records lost\n", result.rows, result.lost);
    if (workload == "mix") result.log = read_file(directory / "log.csv");
  }
  return result;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<Result> compare(const std::vector<Contender>& contenders, const std::string& workload,
                            long launches, int turns) {
  std::vector<Result> results(contenders.size());
  std::vector<std::vector<double>> each(contenders.size());
  std::vector<std::vector<double>> whole(contenders.size());
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t c = 0; c < contenders.size(); ++c) {
      results[c] = run_once(contenders[c], workload, launches);
      each[c].push_back(results[c].microseconds);
      whole[c].push_back(results[c].whole_seconds);
    }
  }
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    results[c].microseconds = median(each[c]);
    results[c].whole_seconds = median(whole[c]);
    const auto [least, most] = std::minmax_element(each[c].begin(), each[c].end());
    fmt::print("  contender {} ranged from {:.3f} to {:.3f} us\n", c + 1, *least, *most);
  }
  return results;
}

void print(const char* what, double ours, const char* against, double theirs, const char* unit,
           const char* target) {
  fmt::print("{}: {:.3f} {}, {} {:.3f}; ratio {:.3f} (target: {})\n", what, ours, unit, against, theirs,
             ours / theirs, target);
}

// CUDA's own start varies by far more than the shim adds, so this times what the driver does for the shim.
void print_time_to_load() {
  const auto start = std::chrono::steady_clock::now();
  void* library = dlopen(shim().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  fmt::print("{}\n",
             std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
}

void switched_off() {
  const auto results = compare({loaded(), bare()}, "empty", 200'000, rounds);
  print("Loaded and off, per launch", results[0].microseconds, "bare", results[1].microseconds, "us", "1.01");
  std::vector<double> milliseconds(21);
  for (double& time : milliseconds) time = std::stod(run({here() / "gpu_bench", "--time-to-load"}).out);
  fmt::print("Loaded and off, start-up: {:.2f} ms more (target: 5)\n", median(milliseconds));
}

// Processes differ by more than the target allows, so this takes more turns.
void tracing() {
  const auto results = compare({profiled(), floor_client()}, "empty", 200'000, 3 * rounds);
  print("Tracing, per launch", results[0].microseconds, "floor", results[1].microseconds, "us", "1.05");
}

void against_nsight_systems() {
  const auto results = compare({profiled(), nsight_systems()}, "empty", 200'000, rounds);
  print("Tracing, per launch", results[0].microseconds, "Nsight Systems", results[1].microseconds, "us",
        "below 1");
  print("Tracing, whole process", results[0].whole_seconds, "Nsight Systems", results[1].whole_seconds, "s",
        "0.333");
}

void short_kernels() {
  const auto results = compare({profiled(), bare(), floor_client()}, "short_kernels", 25'000, rounds);
  print("Tracing 20 us kernels", results[0].microseconds, "bare", results[1].microseconds, "us", "1.01");
  print("Tracing 20 us kernels", results[0].microseconds, "floor", results[2].microseconds, "us", "none");
}

void counting() {
  const auto results =
      compare({profiled(coalescing), nsight_compute(1000)}, "empty", 20'000, std::min(rounds, 3));
  print("Nsight Compute on empty kernels", results[1].microseconds, "cuprofile", results[0].microseconds,
        "us", "150 or more");
}

void counting_heavy() {
  const auto results =
      compare({profiled(coalescing), nsight_compute(1), bare()}, "product", 5, std::min(rounds, 3));
  print("Counting a matrix product", results[0].microseconds, "Nsight Compute", results[1].microseconds, "us",
        "none");
  print("Counting a matrix product", results[0].microseconds, "bare", results[2].microseconds, "us", "none");
}

void budget() {
  const auto in_30_seconds = static_cast<long>(30e6 / run_once(bare(), "mix", 200).microseconds);
  const auto results =
      compare({profiled(coalescing + ";counterbudget 2"), bare()}, "mix", in_30_seconds, (rounds + 2) / 3);
  print("counterbudget 2, a round of the mix", results[0].microseconds, "bare", results[1].microseconds, "us",
        "1.03");
  const TempDir directory;
  write_file(directory / "log.csv", results[0].log);
  const Log log(directory / "log.csv");
  for (const char* kernel : {"empty", "copy", "multiply"}) {
    const Table rows = log.where("method", kernel);
    fmt::print("  {}: {} of {} launches counted\n", kernel,
               rows.size() - rows.where("gld_coherent", "").size(), rows.size());
  }
}

// Both at once: memory does not depend on who else has the GPU.
void long_run() {
  constexpr long launches = 10'000'000;
  auto other = std::async(std::launch::async, run_once, floor_client(), "empty", launches);
  const Result ours = run_once(profiled(), "empty", launches);
  const Result theirs = other.get();
  fmt::print(
      "10 million launches: {:.1f} MiB after a fifth, {:.1f} at most; floor {:.1f} at most; {:+.1f} (target: "
      "64)\n",
      ours.early_mib, ours.peak_mib, theirs.peak_mib, ours.peak_mib - theirs.peak_mib);
  fmt::print("  {} rows, {} records lost\n", ours.rows, ours.lost);
}

void writer_alone() { fmt::print("{}", run({here() / "writer_bench"}).out); }

const std::vector<std::pair<std::string, void (*)()>> cases = {
    {"off", switched_off},    {"tracing", tracing},   {"nsys", against_nsight_systems},
    {"short", short_kernels}, {"counting", counting}, {"heavy", counting_heavy},
    {"budget", budget},       {"long", long_run},     {"writer", writer_alone}};

int run_cases(std::vector<std::string> chosen) {
  if (chosen == std::vector<std::string>{"--time-to-load"}) {
    print_time_to_load();
    return 0;
  }
  if (chosen.size() >= 2 && chosen[0] == "--rounds") {
    rounds = std::max(std::stoi(chosen[1]), 1);
    chosen.erase(chosen.begin(), chosen.begin() + 2);
  }
  for (const std::string& name : chosen) {
    if (std::any_of(cases.begin(), cases.end(), [&](const auto& entry) { return entry.first == name; }))
      continue;
    throw std::runtime_error("no case " + name +
                             "; there are off, tracing, nsys, short, counting, heavy, budget, long, writer");
  }
  fmt::print("{}", run({"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"}).out);
  int status = 0;
  for (const auto& [name, measure] : cases) {
    if (!chosen.empty() && std::find(chosen.begin(), chosen.end(), name) == chosen.end()) continue;
    try {
      measure();
    } catch (const std::exception& error) {
      fmt::print("{}: not measured: {}\n", name, error.what());
      status = 1;
    }
    std::fflush(stdout);
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) try {
  return run_cases({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 2;
}
