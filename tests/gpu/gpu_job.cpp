#include "tests/gpu/gpu_job.hpp"

#include <algorithm>
#include <sstream>

namespace cuprofile::test {

namespace fs = std::filesystem;

Strings scenario(const std::string& name, long number) {
  return {in_build("tests/gpu/gpu_scenarios"), name, std::to_string(number)};
}

bool no_gpu() {
  // Starting CUDA would tell too, but takes half a second of every test program.
  static const bool none = !run({"nvidia-smi", "-L"}).out.starts_with("GPU");
  return none;
}

namespace {

long version_of(const std::string& part) {
  static const Notes notes = [] {
    const GpuJob job;
    job.run(scenario("spin", 1));
    return job.log().notes;
  }();
  return notes.number("versions." + part);
}

}  // namespace

bool has_cupti_12() { return version_of("cupti") < 130000; }

bool has_cupti_newer_than_driver() { return version_of("cupti") >= 130200 && version_of("driver") < 13020; }

GpuJob::GpuJob(const std::string& options)
    : variables_{{"CUDA_INJECTION64_PATH", in_build("lib/libcuprofile.so")},
                 {"CUDA_PROFILE", "1"},
                 {"CUDA_PROFILE_CSV", "1"},
                 {"CUDA_PROFILE_LOG", "app.csv"},
                 {"CUPROFILE_OPTIONS", options},
                 {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                 {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                 {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                 {"OMPI_MCA_plm_rsh_agent", "sh"},  // Open MPI wants one even on a single node.
                 {"XLA_PYTHON_CLIENT_PREALLOCATE", "false"}} {
  if (const char* cupti = std::getenv("CUPROFILE_CUPTI")) set("CUPROFILE_CUPTI", cupti);
}

GpuJob& GpuJob::set(const std::string& name, const std::string& value) {
  variables_[name] = value;
  return *this;
}

std::unique_ptr<Process> GpuJob::start(const Strings& command) const {
  return std::make_unique<Process>(command, variables_, directory_.path());
}

Outcome GpuJob::run(const Strings& command, std::chrono::seconds limit) const {
  Outcome outcome = start(command)->wait(limit);
  INFO(command, " with ", variables_.at("CUPROFILE_OPTIONS"), "\nsignal ", outcome.signal, ", timed out ",
       outcome.timed_out, "\n", outcome.out.substr(0, 1000), outcome.err.substr(0, 3000));
  REQUIRE(outcome.status == 0);
  return outcome;
}

Outcome GpuJob::run_bare(const Strings& command) const {
  GpuJob bare;
  bare.variables_ = variables_;
  bare.variables_.erase("CUDA_INJECTION64_PATH");
  return bare.run(command, std::chrono::seconds(120));
}

std::vector<Log> GpuJob::logs() const {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(directory_.path())) {
    if (fs::exists(entry.path().string() + ".yaml")) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return {paths.begin(), paths.end()};
}

std::string cell(const Table& table, const std::string& method, const std::string& column) {
  Strings values = table.where("method", method).column(column);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  std::ostringstream several;
  several << values;
  return values.size() == 1 ? values[0] : several.str();
}

double number(const std::string& cell) { return std::strtod(cell.c_str(), nullptr); }

Memory memory_at(const std::string& output, const std::string& name) {
  const std::size_t at = output.find(name + " ");
  REQUIRE(at != std::string::npos);
  Memory memory;
  std::istringstream(output.substr(at + name.size())) >> memory.host_kib >> memory.device_kib;
  return memory;
}

}  // namespace cuprofile::test
