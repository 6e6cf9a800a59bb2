// Programs that nobody here wrote run unchanged, with timings and with counters.

#include <future>

#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

constexpr std::chrono::seconds limit(120);

bool lacks(const std::string& module) {
  return no_gpu() ||
         run({"python3", "-c", "import importlib.util as u; exit(u.find_spec('" + module + "') is None)"})
                 .status != 0;
}

Strings workload(const std::string& name, Strings launcher = {"python3"}) {
  launcher.push_back(
      std::filesystem::canonical(in_build("share/cuprofile/configs/../tests/gpu/frameworks/workloads.py")));
  launcher.push_back(name);
  return launcher;
}

Strings with_own_profiler(Strings command) {
  command.emplace_back("--own-profiler");
  return command;
}

std::string line_of(const std::string& output, const std::string& word) {
  for (const std::string& line : lines_of(output)) {
    if (line.starts_with(word + " ")) return line.substr(word.size() + 1);
  }
  return "no " + word + " in: " + output;
}

long kernels_in(const Log& log) { return log.size() - log.where("occupancy", "").size(); }

/// `reference` runs without the shim. It gives the result, and the kernels of each process if it counts them.
void check_unchanged(const Strings& command, const Strings& reference, std::size_t processes = 1) {
  const GpuJob timed;
  const GpuJob counted(coalescing);
  auto timing = std::async(std::launch::async, [&] { return timed.start(command)->wait(limit); });
  auto counting = std::async(std::launch::async, [&] { return counted.start(command)->wait(limit); });
  const std::string expected = timed.run_bare(reference).out;
  for (const auto& [job, outcome] : {std::pair{&timed, timing.get()}, std::pair{&counted, counting.get()}}) {
    INFO(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out.substr(0, outcome.out.find('\n')) ==
          (has(expected, "result") ? "result " + line_of(expected, "result") : lines_of(expected).at(0)));
    const std::vector<Log> logs = job->logs();
    REQUIRE(logs.size() == processes);
    for (const Log& log : logs) {
      CHECK(kernels_in(log) > 0);
      if (has(expected, "kernels")) CHECK(std::to_string(kernels_in(log)) == line_of(expected, "kernels"));
      CHECK(log.notes.total("lost") + log.notes.total("absent") + log.notes.number("uncounted.error") == 0);
      if (job == &counted) CHECK(log.sum("gld_coherent") > 0);
    }
    if (job != &counted) continue;
    MESSAGE(kernels_in(logs[0]), " kernels, ", logs[0].size() - logs[0].where("gld_coherent", "").size(),
            " counted; ", logs[0].notes["libcupti"]);
  }
}

void check_workload(const std::string& name) {
  check_unchanged(workload(name), with_own_profiler(workload(name)));
}

TEST_SUITE("frameworks" * doctest::skip(lacks("torch"))) {
  TEST_CASE("PyTorch, eager") { check_workload("torch_eager"); }
  TEST_CASE("PyTorch, CUDA graphs") { check_workload("torch_graphs"); }
  TEST_CASE("PyTorch, a DataLoader with workers") { check_workload("torch_loader"); }
  TEST_CASE("Triton") { check_workload("triton_add"); }

  TEST_CASE("torchrun") {
    check_unchanged(workload("torch_eager", {"torchrun", "--nproc-per-node", "2", "--standalone",
                                             "--local-addr", "127.0.0.1"}),
                    with_own_profiler(workload("torch_eager")), 2);
  }

  TEST_CASE("torch.cuda.profiler starts and stops the log") {
    const GpuJob job("enableonstart 0;gld_coherent");
    job.run(workload("torch_window"), limit);
    CHECK(job.log().column("gld_coherent") == Strings{"128", "128", "128"});
  }

  TEST_CASE("torch.profiler comes second, and the log is whole or says where it was cut off") {
    const GpuJob plain;
    plain.run(workload("torch_graphs"), limit);
    const GpuJob job;
    const Outcome outcome = job.run(with_own_profiler(workload("torch_graphs")), limit);
    const Log log = job.log();
    MESSAGE(log.size(), " of ", plain.log().size(), " rows; ", outcome.out, outcome.err.substr(0, 600));
    CHECK((log.size() == plain.log().size() || has(outcome.err, "aside") || log.notes["cut_off"].size() > 4));
  }
}

TEST_SUITE("frameworks" * doctest::skip(lacks("cupy"))) {
  TEST_CASE("CuPy") { check_workload("cupy_sum"); }
  TEST_CASE("import torch after CUDA has started") { check_workload("cupy_then_torch"); }
  TEST_CASE("multiprocessing pools, forked and spawned") {
    check_unchanged(workload("pool"), workload("pool"), 4);
  }

  TEST_CASE("mpi4py" * doctest::skip(lacks("mpi4py"))) {
    const Strings command = workload("mpi_sum", {"mpirun", "-np", "2", "python3"});
    check_unchanged(command, command, 2);
  }
}

TEST_SUITE("frameworks" * doctest::skip(lacks("jax"))) {
  TEST_CASE("JAX") { check_workload("jax_product"); }
}

TEST_SUITE("frameworks" *
           doctest::skip(no_gpu() || !std::filesystem::exists(in_build("tests/gpu/gpu_libraries")))) {
  TEST_CASE("cuBLAS and cuFFT") {
    for (const char* library : {"cublas", "cufft"}) {
      const Strings command{in_build("tests/gpu/gpu_libraries"), library};
      check_unchanged(command, command);
    }
  }
}

}  // namespace
}  // namespace cuprofile::test
