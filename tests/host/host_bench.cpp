// host_bench [accuracy] [week] [whole] [whole-gpu]: what `hoststacks` must reach. The last two need
// PyTorch, and the last needs a GPU. tests/bench/job_bench.py has its cost.

#include <fmt/format.h>
#include <malloc.h>

#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "common/support/text.hpp"
#include "shim/host/stack_sums.hpp"
#include "tests/fake/fake.hpp"

namespace cuprofile::test {
namespace {

using Strings = std::vector<std::string>;

Variables profiled_with(const std::string& options) {
  return {{"CUDA_INJECTION64_PATH", build_path("lib/libcuprofile.so")},
          {"CUDA_PROFILE", "1"},
          {"CUDA_PROFILE_CSV", "1"},
          {"CUDA_PROFILE_LOG", "app.csv"},
          {"CUPROFILE_OPTIONS", options},
          {"FAKE_SCRIPT", fake_directory("libfake_script.so")},
          {"PYTHONDONTWRITEBYTECODE", "1"}};
}

void print_accuracy(const std::string& language, const Strings& command) {
  const TempDir directory;
  const Outcome program = run(command, on_fake_gpu(profiled_with("hoststacks")), directory.path());
  const auto report = nlohmann::json::parse(
      run({build_path("bin/cuprofile"), "report", "--json", directory / "app.csv"}).out);
  std::map<std::string, double> blamed_s;
  double idle_s = 0;
  for (const auto& row : report.at("host_idle")) {
    idle_s += row["us"].get<double>() / 1e6;
    if (row["function"].is_string()) blamed_s[row["function"]] += row["us"].get<double>() / 1e6;
  }
  for (const std::string& line : lines_of(program.out)) {
    const std::vector<std::string_view> words = split(line, " ");
    const std::string function(words.at(1));
    const double clock_s = std::stod(std::string(words.at(2)));
    fmt::print("{:7}{:16} own clock {:6.3f} s, blamed {:6.3f} s, ratio {:.3f}\n", language, function, clock_s,
               blamed_s[function], blamed_s[function] / clock_s);
  }
  fmt::print("{:7}behind a kernel: {:.1f} % of the idle time\n", language,
             100 * blamed_s["behind_a_kernel"] / idle_s);
}

/// The writer's part of a week, with a step, a launch, a synchronize and a sample each 100 ms. The sampler's
/// own caches have fixed limits.
void print_week() {
  using namespace host;
  constexpr std::uint64_t step_ns = 100'000'000;
  constexpr std::uint32_t steps_a_day = 864'000;
  StackTree tree;
  CallSites sites(tree);
  SampleRuns runs;
  StackSums sums(1);
  for (std::uint32_t step = 1; step <= 7 * steps_a_day; ++step) {
    const std::uint64_t now_ns = step * step_ns;
    const Time now{Duration(now_ns)};
    // One stack in 16 has never been seen before.
    const std::uint64_t key = step % 16 == 0 ? step : 1 + step % 16;
    const StackId stack = tree.push(0, key,
                                    [] {
                                      return FrameText{FrameKind::python, "f", "a.py", 1};
                                    })
                              .value_or(0);
    sums.add_work(0, now_ns, now_ns + step_ns / 2);
    sites.add(SeenCall{CallKind::kernel, step, 1, 0, now_ns, now_ns, 1 + step % 16});
    sites.add(SeenCall{CallKind::synchronize, step, 1, 0, now_ns, now_ns + step_ns / 2, 1});
    sites.add(CallSites::WorkDone{"kernel", step, 0, now_ns, now_ns + step_ns / 2, false, now});
    for (const Site& site : sites.take(now, now, false)) sums.add(site);
    std::vector<SampleRun> finished;
    runs.add({now_ns + step_ns * 3 / 4, step_ns, 1, stack, HostState::python, 1, true, 1}, finished);
    for (const SampleRun& samples : finished) sums.add(samples);
    sums.settle(false);
    tree.take_lines();
    if (step % steps_a_day != 0) continue;
    const struct mallinfo2 heap = mallinfo2();
    fmt::print("day {}: {:.1f} MiB\n", step / steps_a_day,
               static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20));
  }
}

void print_whole_stacks(const Strings& command, const Variables& variables) {
  const TempDir directory;
  if (const Outcome job = run(command, variables, directory.path()); job.status != 0)
    throw std::runtime_error(job.err);
  const Outcome folded =
      run({build_path("bin/cuprofile"), "export", "--to", "folded", "-o", "-", directory / "app.csv"});
  double all_us = 0;
  double whole_us = 0;
  for (const std::string& line : lines_of(folded.out)) {
    if (!line.starts_with("GPU idle;")) continue;
    const double us = std::stod(line.substr(line.rfind(' ')));
    all_us += us;
    if (line.starts_with("GPU idle;<module>") && !contains(line, "(unknown)")) whole_us += us;
  }
  fmt::print("whole Python stacks: {:.1f} %\n", 100 * whole_us / all_us);
}

}  // namespace
}  // namespace cuprofile::test

int main(int argc, char** argv) try {
  using namespace cuprofile::test;
  const std::vector<std::string> chosen(argv + 1, argv + argc);
  const auto wants = [&](const char* part) { return chosen.empty() || cuprofile::is_among(part, chosen); };
  if (wants("accuracy")) {
    print_accuracy("Python", {"python3", source_path("tests/host/programs/timed_loop.py"), "60"});
    print_accuracy("C++", {build_path("tests/host/host_timed_loop"), "60"});
  }
  if (wants("week")) print_week();
  if (wants("whole")) {
    print_whole_stacks({"python3", source_path("tests/host/programs/generation.py"), "20"},
                       on_fake_gpu(profiled_with("hoststacks")));
  }
  if (wants("whole-gpu"))
    print_whole_stacks({"python3", source_path("tests/bench/generation.py"), "8"},
                       profiled_with("hoststacks"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "host_bench: %s\n", error.what());
  return 1;
}
