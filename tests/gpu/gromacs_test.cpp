// GROMACS, built for CUDA, gives the same energies under the shim, and the shim sees all of its steps.

#include <algorithm>

#include "common/support/text.hpp"
#include "tests/gpu/nsight_compute.hpp"
#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

constexpr long steps = 100;
constexpr std::chrono::seconds mdrun_limit(120);
const std::string main_kernel = "nbnxn_kernel_Elec";

bool lacks_cuda_build(const std::string& gmx) {
  if (no_gpu() || !on_path(gmx)) return true;
  const Strings lines = lines_of(run({gmx, "-version"}, {{"OMPI_MCA_plm_rsh_agent", "sh"}}).out);
  return std::none_of(lines.begin(), lines.end(),
                      [](const auto& line) { return line.starts_with("GPU support:") && has(line, "CUDA"); });
}

const bool no_gmx = lacks_cuda_build("gmx");

Strings mdrun(const std::string& ranks, long last_step = steps) {
  static const TempDir input;
  static const Outcome made = run({in_checkout("tests/gpu/gromacs/water_box.sh")}, {}, input.path());
  REQUIRE_MESSAGE(made.status == 0, made.err);
  return {in_checkout("tests/gpu/gromacs/mdrun.sh"), ranks, input / "water.tpr", std::to_string(last_step)};
}

void check_energies(const Outcome& profiled, const Outcome& bare) {
  const auto energies = [](const Outcome& outcome) {
    std::vector<double> values;
    for (const std::string& line : lines_of(outcome.out)) {
      if (line.starts_with("energy ")) values.push_back(number(line.substr(7)));
    }
    REQUIRE_MESSAGE(values.size() == 2, outcome.out);
    return values;
  };
  // Forces are summed by atomics, so two bare runs differ in their last digits too.
  CHECK(energies(profiled).front() == doctest::Approx(energies(bare).front()).epsilon(2e-5));
  CHECK(energies(profiled).back() == doctest::Approx(energies(bare).back()).epsilon(2e-4));
}

/// From all ranks and contexts.
Table launches_of(const std::vector<Log>& logs, const std::string& part_of_name) {
  Table launches;
  for (const Log& log : logs) {
    for (const auto& row : log.rows) {
      if (has(row.at("method"), part_of_name)) launches.rows.push_back(row);
    }
  }
  return launches;
}

/// Runs bare, timed and counted. Returns the logs of the last.
std::vector<Log> check_unchanged(const std::string& ranks, long main_kernels_in_step, bool graphs = false) {
  GpuJob timed;
  GpuJob counted(coalescing);
  for (GpuJob* job : {&timed, &counted}) {
    if (graphs) job->set("GMX_CUDA_GRAPH", "1");
  }
  const Outcome bare = timed.run_bare(mdrun(ranks));
  for (const GpuJob* job : {&timed, &counted}) {
    INFO(std::string(job == &timed ? "timed" : "counted"));
    check_energies(job->run(mdrun(ranks), mdrun_limit), bare);
    const std::vector<Log> logs = job->logs();
    CHECK(launches_of(logs, main_kernel).size() == (steps + 1) * main_kernels_in_step);
    CHECK(launches_of(logs, "pme_gather_kernel").size() == steps + 1);
    for (const Log& log : logs) {
      check_nothing_lost(log);
      CHECK(log.notes.number("uncounted.error") == 0);
    }
  }
  std::vector<Log> logs = counted.logs();
  CHECK(launches_of(logs, main_kernel).sum("gld_coherent") > 0);
  return logs;
}

TEST_SUITE("gromacs" * doctest::skip(no_gmx)) {
  TEST_CASE("GROMACS, one rank") {
    CHECK(launches_of(check_unchanged("one", 1), main_kernel).where("gld_coherent", "").size() == 0);
  }

  TEST_CASE("GROMACS, CUDA graphs") {
    long nodes = 0;
    for (const Log& log : check_unchanged("one", 1, true)) nodes += log.notes.number("uncounted.graph");
    CHECK(nodes > steps);
  }

  // Three ranks launch the main kernel for their own atoms and for their neighbours'. The fourth does PME.
  TEST_CASE("GROMACS, four ranks of thread-MPI") { check_unchanged("threads", 6); }

  TEST_CASE("GROMACS, four ranks under mpirun" * doctest::skip(no_gmx || lacks_cuda_build("gmx_mpi"))) {
    for (const Log& log : check_unchanged("mpi", 6)) CHECK(log.notes["world_size"] == "4");
  }
}

TEST_SUITE("alone" * doctest::skip(no_gmx || !on_path("ncu"))) {
  TEST_CASE("the counters of GROMACS's main kernel agree with Nsight Compute") {
    const std::map<std::string, std::string> metrics{
        {"instructions", "smsp__sass_inst_executed.sum"},
        {"branch", "smsp__sass_inst_executed_op_branch.sum"},
        {"shared_load", "smsp__sass_inst_executed_op_shared_ld.sum"},
        {"smsp__sass_sectors_mem_global", "memory_l2_theoretical_sectors_global"},
        {"smsp__sass_sectors_mem_global_ideal", "memory_l2_theoretical_sectors_global_ideal"}};
    Strings ours{"counterlimit 5"};
    Strings theirs;
    for (const auto& [counter, metric] : metrics) {
      ours.push_back(counter);
      theirs.push_back(metric);
    }

    // The first step has the same positions and pairs in every run.
    const Table reference = by_nsight_compute(
        {"--kernel-name", "regex:" + main_kernel, "--launch-count", "1", "--metrics", join(theirs, ",")},
        mdrun("one", 10));
    const GpuJob job(join(ours, ";"));
    job.run(mdrun("one", 10), mdrun_limit);
    const Table launches = launches_of(job.logs(), main_kernel);
    CHECK(launches.column("method").at(0) == reference.column("method").at(0));
    for (const auto& [counter, metric] : metrics) {
      const double expected = number(reference.where("metric", metric).column("value").at(0));
      REQUIRE(expected > 0);
      CHECK_MESSAGE(number(launches.column(counter).at(0)) == doctest::Approx(expected).epsilon(0.001),
                    counter);
    }
  }
}

}  // namespace
}  // namespace cuprofile::test
