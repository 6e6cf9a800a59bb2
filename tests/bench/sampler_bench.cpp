// What the samplers cost on a GPU, beside tracing alone and the bare run. The contenders take turns, and each
// figure is a median.
//
//   sampler_bench [ROUNDS]

#include <fmt/format.h>

#include "common/support/text.hpp"
#include "tests/bench/comparison.hpp"
#include "tests/gpu/paths.hpp"

namespace {

using namespace cuprofile::test;

Contender profiled(const std::string& name, const std::string& options, const std::string& config = "") {
  return {name,
          {{"CUDA_INJECTION64_PATH", in_build("lib/libcuprofile.so")},
           {"CUDA_PROFILE", "1"},
           {"CUDA_PROFILE_CSV", "1"},
           {"CUDA_PROFILE_CONFIG", config},
           {"CUPROFILE_OPTIONS", options}}};
}

void measure(const char* job, const Workload& workload, int rounds) {
  const std::vector<Contender> contenders{{"bare"},
                                          profiled("traced", ""),
                                          profiled("gpumetrics", "gpumetrics"),
                                          profiled("stalls", "stalls"),
                                          profiled("production", "tracesample 5", "production")};
  const std::vector<Result> results = compare(contenders, workload, rounds);
  const auto print = [&](std::size_t ours, std::size_t theirs, const char* target) {
    fmt::print("{}, {} against {}: {:.3f} (target: {}), and {:+.0f} MiB\n", job, contenders[ours].name,
               contenders[theirs].name, results[ours].microseconds / results[theirs].microseconds, target,
               results[ours].peak_mib - results[theirs].peak_mib);
  };
  print(2, 1, "1.01");
  print(3, 1, "1.03");
  print(4, 0, "1.01");
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  const int rounds = argc == 2 ? cuprofile::parse_number<int>(argv[1]).value_or(0) : 3;
  if (argc > 2 || rounds < 1) throw std::runtime_error("its only argument is a number of rounds, from 1 on");
  measure("Training", {{"python3", in_checkout("tests/bench/transformer_training.py"), "graph"}, 1000},
          rounds);
  const TempDir input;
  const Outcome made = run({in_checkout("tests/gpu/gromacs/water_box.sh")}, {}, input.path());
  if (made.status != 0) throw std::runtime_error("no input for GROMACS: " + made.err);
  measure("GROMACS", {{in_checkout("tests/gpu/gromacs/mdrun.sh"), "one", input / "water.tpr"}, 20'000},
          rounds);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sampler_bench: %s\n", error.what());
  return 2;
}
