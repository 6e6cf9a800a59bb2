// What the shim costs on a GPU, beside the bare run, the floor and NVIDIA's tools. The contenders of a case
// take turns, and each figure is a median.
//
//   gpu_bench [--rounds N] [--baseline LIBCUPROFILE_SO] [CASE...]
//
// With a baseline, that other build of the shim takes turns too, in tracing, threads, gromacs and compile.

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "common/support/text.hpp"
#include "tests/bench/comparison.hpp"
#include "tests/gpu/paths.hpp"

namespace {

namespace fs = std::filesystem;
using namespace cuprofile::test;

const std::string coalescing = "gld_coherent;gld_incoherent;gst_coherent;gst_incoherent";
int rounds = 5;
fs::path baseline;

fs::path shim() { return in_build("lib/libcuprofile.so"); }

Workload scenario(const std::string& name, long count) {
  return {{in_build("tests/bench/bench_workloads"), name}, count};
}

Contender bare() { return {"bare"}; }
Contender loaded() { return {"loaded", {{"CUDA_INJECTION64_PATH", shim()}}}; }
Contender floor_client() {
  return {"floor", {{"CUDA_INJECTION64_PATH", in_build("tests/bench/libbench_floor.so")}}};
}

Contender profiled(const std::string& options = "") {
  return {options.empty() ? "traced" : "with counters",
          {{"CUDA_INJECTION64_PATH", shim()},
           {"CUDA_PROFILE", "1"},
           {"CUDA_PROFILE_CSV", "1"},
           {"CUDA_PROFILE_LOG", "log.csv"},
           {"CUPROFILE_OPTIONS", options}}};
}

/// Ours, theirs, and ours again with the baseline's shim if there is one.
std::vector<Contender> with_baseline(const Contender& ours, const Contender& theirs) {
  if (baseline.empty()) return {ours, theirs};
  Contender other = ours;
  other.name = "baseline";
  other.variables["CUDA_INJECTION64_PATH"] = baseline;
  return {ours, theirs, other};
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
      "Nsight Systems",
      {},
      {lines_of(found)[0], "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none", "-o", "report"}};
}

Contender nsight_compute(long launches_divisor) {
  const std::string metrics =
      "memory_l2_theoretical_sectors_global,memory_l2_theoretical_sectors_global_ideal,"
      "smsp__sass_inst_executed_op_global_ld.sum,smsp__sass_inst_executed_op_global_st.sum";
  return {"Nsight Compute",
          {},
          {"ncu", "--clock-control", "none", "--cache-control", "none", "--metrics", metrics, "-o", "report"},
          launches_divisor};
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
  const auto results = compare({loaded(), bare()}, scenario("empty", 200'000), rounds);
  print("Loaded and off, per launch", results[0].microseconds, "bare", results[1].microseconds, "us", "1.01");
  std::vector<double> milliseconds(21);
  for (double& time : milliseconds)
    time = std::stod(run({in_build("tests/bench/gpu_bench"), "--time-to-load"}).out);
  fmt::print("Loaded and off, start-up: {:.2f} ms more (target: 5)\n", median(milliseconds));
}

/// For the results of `with_baseline`.
void print_each_build(const std::string& what, const std::vector<Result>& results, const char* against,
                      const char* target) {
  print(what.c_str(), results[0].microseconds, against, results[1].microseconds, "us", target);
  if (results.size() < 3) return;
  print("  the baseline", results[2].microseconds, against, results[1].microseconds, "us", target);
}

// Processes differ by more than the target allows, so this takes more turns.
void tracing() {
  const auto results =
      compare(with_baseline(profiled(), floor_client()), scenario("empty", 200'000), 3 * rounds);
  print_each_build("Tracing, per launch", results, "floor", "1.05");
}

void against_nsight_systems() {
  const auto results = compare({profiled(), nsight_systems()}, scenario("empty", 200'000), rounds);
  print("Tracing, per launch", results[0].microseconds, "Nsight Systems", results[1].microseconds, "us",
        "below 1");
  print("Tracing, whole process", results[0].whole_seconds, "Nsight Systems", results[1].whole_seconds, "s",
        "0.333");
}

void short_kernels() {
  const auto results =
      compare({profiled(), bare(), floor_client()}, scenario("short_kernels", 25'000), rounds);
  print("Tracing 20 us kernels", results[0].microseconds, "bare", results[1].microseconds, "us", "1.01");
  print("Tracing 20 us kernels", results[0].microseconds, "floor", results[2].microseconds, "us", "none");
}

void graph() {
  const auto results = compare({profiled(), bare(), floor_client()}, scenario("graph", 3000), rounds);
  print("Tracing a graph of empty nodes", results[0].microseconds, "bare", results[1].microseconds, "us",
        "none");
  print("Tracing a graph of empty nodes", results[0].microseconds, "floor", results[2].microseconds, "us",
        "none");
}

void counting() {
  const auto results =
      compare({profiled(coalescing), nsight_compute(1000)}, scenario("empty", 20'000), std::min(rounds, 3));
  print("Nsight Compute on empty kernels", results[1].microseconds, "cuprofile", results[0].microseconds,
        "us", "150 or more");
}

void counting_heavy() {
  const auto results =
      compare({profiled(coalescing), nsight_compute(1), bare()}, scenario("product", 5), std::min(rounds, 3));
  print("Counting a matrix product", results[0].microseconds, "Nsight Compute", results[1].microseconds, "us",
        "none");
  print("Counting a matrix product", results[0].microseconds, "bare", results[2].microseconds, "us", "none");
}

void budget() {
  const auto in_30_seconds = static_cast<long>(30e6 / run_once(bare(), scenario("mix", 200)).microseconds);
  Workload mix = scenario("mix", in_30_seconds);
  mix.keeps_log = true;
  Contender brief = bare();  // The GPU sets the pace here, so it need not run as long.
  brief.count_divisor = 10;
  const auto results = compare({profiled(coalescing + ";counterbudget 2"), brief}, mix, (rounds + 2) / 3);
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

void threads() {
  std::vector<Contender> contenders =
      with_baseline(profiled(coalescing + ";counterkernels NONE"), profiled());
  contenders.front().name = "SASS counters, none counted";
  contenders.push_back(profiled("active_cycles;countersample 100000"));
  contenders.back().name = "hardware counters, few counted";
  for (const char* config : {"overview", "production"}) {
    contenders.push_back(profiled());
    contenders.back().name = contenders.back().variables["CUDA_PROFILE_CONFIG"] = config;
  }
  contenders.push_back(profiled("stalls"));
  contenders.back().name = "stalls";
  const auto results = compare(contenders, scenario("four_threads", 160'000), rounds);
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    if (contenders[c].name == "traced") continue;
    print(("Four threads, " + contenders[c].name + ", per launch").c_str(), results[c].microseconds, "traced",
          results[1].microseconds, "us", c == 0 ? "1.05" : "1.1");
  }
}

/// A program's steps under `counterbudget 2`, and what the notes say of the cost beside what the clock says.
void under_budget(const std::string& program, const Workload& workload, int turns) {
  const auto contenders = with_baseline(profiled(coalescing + ";counterbudget 2"), profiled());
  const auto results = compare(contenders, workload, turns);
  print_each_build(program + ", counterbudget 2, per step", results, "traced", "1.04");
  const Result& traced = results[1];
  for (std::size_t c = 0; c < results.size(); ++c) {
    if (contenders[c].name == "traced") continue;
    const Result& counted = results[c];
    fmt::print(
        "  {}: used_percent {:.2f}; measured, {:.2f} % of the timed steps and {:.2f} % of the process's "
        "{:.1f} s; "
        "{} launches counted\n",
        contenders[c].name, counted.used_percent, 100 * (1 - traced.microseconds / counted.microseconds),
        100 * (1 - traced.whole_seconds / counted.whole_seconds), counted.whole_seconds, counted.counted);
  }
}

Workload water_box(const std::string& ranks, long steps) {
  static const TempDir input;
  static const Outcome made = run({in_checkout("tests/gpu/gromacs/water_box.sh")}, {}, input.path());
  if (made.status != 0) throw std::runtime_error("no input for GROMACS: " + made.err);
  return {{in_checkout("tests/gpu/gromacs/mdrun.sh"), ranks, input / "water.tpr"}, steps};
}

void gromacs() { under_budget("GROMACS, -ntmpi 4", water_box("threads", 4000), rounds); }

Contender in_windows() {
  Contender contender = profiled("tracesample 5");
  contender.name = "tracesample 5";
  return contender;
}

Workload for_30_seconds(Workload workload) {
  workload.count = static_cast<long>(30e6 / run_once(bare(), workload).microseconds);
  return workload;
}

// The GPU sets the pace here, so the others need not run as long.
void windows() {
  for (const auto& [name, target] : {std::pair{"copy", "1.01"}, {"graph", "1.03"}}) {
    std::vector<Contender> contenders{in_windows(), bare(), profiled()};
    contenders[1].count_divisor = 15;
    contenders[2].count_divisor = 60;
    const auto results = compare(contenders, for_30_seconds(scenario(name, 1000)), (rounds + 4) / 5);
    print(fmt::format("tracesample 5, {}", name).c_str(), results[0].microseconds, "bare",
          results[1].microseconds, "us", target);
    print("  traced whole", results[2].microseconds, "bare", results[1].microseconds, "us", "none");
  }
}

void gromacs_in_windows() {
  Workload workload = for_30_seconds(water_box("one", 2000));
  workload.keeps_report = true;
  const auto results = compare({in_windows(), bare(), profiled()}, workload, (rounds + 4) / 5);
  print("tracesample 5, GROMACS, per step", results[0].microseconds, "bare", results[1].microseconds, "us",
        "1.01");
  print("  traced whole", results[2].microseconds, "bare", results[1].microseconds, "us", "none");
  std::map<std::string, double> estimates;
  const auto sampled = nlohmann::json::parse(results[0].report);
  for (const auto& activity : sampled.at("activities"))
    estimates[activity.at("method")] = activity.at("total_us");
  const auto whole = nlohmann::json::parse(results[2].report);
  int kernels = 0;
  for (const auto& activity : whole.at("activities")) {
    if (activity.at("kind") != "kernel" || ++kernels > 10) continue;
    const std::string method = activity.at("method");
    fmt::print("  estimate over truth {:.3f} (target: 0.95 to 1.05): {:.60}\n",
               estimates[method] / activity.at("total_us").get<double>(), method);
  }
}

void compiled_training() {
  const Strings command{"python3", in_checkout("tests/bench/compiled_training.py")};
  run_once(bare(), {command, 1});  // Fills the compiler's cache.
  under_budget("torch.compile training", {command, 1000}, (rounds + 2) / 3);
}

// Both at once: memory does not depend on who else has the GPU.
void long_run() {
  const Workload launches = scenario("empty", 10'000'000);
  auto other = std::async(std::launch::async, run_once, floor_client(), launches);
  const Result ours = run_once(profiled(), launches);
  const Result theirs = other.get();
  fmt::print(
      "10 million launches: {:.1f} MiB after a fifth, {:.1f} at most; floor {:.1f} at most; {:+.1f} (target: "
      "64)\n",
      ours.early_mib, ours.peak_mib, theirs.peak_mib, ours.peak_mib - theirs.peak_mib);
  fmt::print("  {} rows, {} records lost\n", ours.rows, ours.lost);
}

void writer_alone() { fmt::print("{}", run({in_build("tests/bench/writer_bench")}).out); }

const std::vector<std::pair<std::string, void (*)()>> cases = {{"off", switched_off},
                                                               {"tracing", tracing},
                                                               {"nsys", against_nsight_systems},
                                                               {"short", short_kernels},
                                                               {"graph", graph},
                                                               {"counting", counting},
                                                               {"heavy", counting_heavy},
                                                               {"budget", budget},
                                                               {"threads", threads},
                                                               {"gromacs", gromacs},
                                                               {"compile", compiled_training},
                                                               {"windows", windows},
                                                               {"gromacs-windows", gromacs_in_windows},
                                                               {"long", long_run},
                                                               {"writer", writer_alone}};

/// Sets the options, and returns the names of the cases.
Strings parse(const Strings& arguments) {
  Strings known;
  for (const auto& [name, measure] : cases) known.push_back(name);
  Strings chosen;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    const bool has_value = i + 1 < arguments.size();
    if (word == "--rounds" && has_value) {
      rounds = static_cast<int>(std::strtol(arguments[++i].c_str(), nullptr, 10));
      if (rounds < 1) throw std::runtime_error("--rounds needs a number from 1 on");
    } else if (word == "--baseline" && has_value) {
      baseline = fs::canonical(arguments[++i]);
    } else if (cuprofile::is_among(word, known)) {
      chosen.push_back(word);
    } else {
      throw std::runtime_error(
          word + " is not --rounds N, --baseline LIB or a case: " + cuprofile::join(known, ", "));
    }
  }
  return chosen.empty() ? known : chosen;
}

int run_cases(const Strings& arguments) {
  if (arguments == Strings{"--time-to-load"}) {
    print_time_to_load();
    return 0;
  }
  const Strings chosen = parse(arguments);
  fmt::print("{}", run({"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"}).out);
  int status = 0;
  for (const auto& [name, measure] : cases) {
    if (!cuprofile::is_among(name, chosen)) continue;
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
  return run_cases(Strings(argv + 1, argv + argc));
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_bench: %s\n", error.what());
  return 2;
}
