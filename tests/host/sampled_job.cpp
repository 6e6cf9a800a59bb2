#include "tests/host/sampled_job.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/format/escape.hpp"
#include "shim/host/perf_ring.hpp"

namespace cuprofile::test {

bool WrittenSample::is_in(const std::string& frame) const {
  return std::ranges::any_of(frames, [&](const std::string& own) { return own.starts_with(frame); });
}

SampledJob::SampledJob(const std::string& more_options) : Job("hoststacks;" + more_options) {
  set("FAKE_SCRIPT", fake_directory("libfake_script.so")).set("PYTHONDONTWRITEBYTECODE", "1");
  set("PYTHONWARNINGS", "ignore");
}

std::string SampledJob::run_program(const Strings& command) const {
  Process process(command, variables(), path());
  const Outcome outcome = finish(process);
  INFO(command, outcome.out, outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.err == std::string());
  return outcome.out;
}

void SampledJob::run_native(const std::string& scene) const {
  CHECK(run_program({build_path("tests/host/host_scenes"), scene, build_path("tests/host/libhost_first.so"),
                     build_path("tests/host/libhost_second.so")}) == "done\n");
}

void SampledJob::run_python(const std::string& python, const std::string& scene) {
  preload_sanitizer(*this);
  CHECK(run_program({python, host_program("scenes.py"), scene}) == "done\n");
}

std::vector<WrittenSample> SampledJob::samples() const {
  std::map<std::string, WrittenSample> stacks{{"0", {}}};
  for (const auto& row : read_table(path("app.csv.stacks.csv")).rows) {
    const std::string& file = row.at("file");
    const std::string function = unescape_cell(row.at("function"));
    const std::string& like = row.at("like");
    WrittenSample stack = stacks.at(row.at("caller"));
    stack.frames.push_back(!like.empty()                ? stacks.at(like).frames.back()
                           : row.at("kind") == "python" ? concat(function, ":", row.at("line"))
                           : row.at("kind") == "native"
                               ? concat(function, "@", file.substr(file.rfind('/') + 1))
                               : "?");
    stack.files.push_back(like.empty() ? unescape_cell(file) : stacks.at(like).files.back());
    stacks[row.at("stack")] = stack;
  }
  std::vector<WrittenSample> samples;
  for (const auto& row : read_table(path("app.csv.host.csv")).rows) {
    const WrittenSample& stack = stacks.at(row.at("stack"));
    samples.push_back({row.at("state"), stack.frames, stack.files, std::stod(row.at("time")) / 1e6,
                       !row.at("gpus").empty()});
  }
  return samples;
}

Json SampledJob::report(Arguments arguments) const {
  arguments.push_back(path("app.csv"));
  return json_report(arguments);
}

std::string host_program(const std::string& name) { return source_path("tests/host/programs/" + name); }

Strings all_pythons() {
  Strings pythons;
  const char* directory = std::getenv("CUPROFILE_TEST_PYTHONS");
  for (int minor = 9; directory != nullptr && minor <= 14; ++minor)
    pythons.push_back(concat(directory, "/3.", minor, "/bin/python"));
  return pythons;
}

bool has_perf_events() {
  try {
    const host::PerfRing ring(static_cast<pid_t>(syscall(SYS_gettid)), 1024, 4096);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

long line_marked(const std::string& mark) {
  const std::vector<std::string> lines = lines_of(read_file(host_program("scenes.py")));
  const auto found =
      std::ranges::find_if(lines, [&](const std::string& line) { return line.ends_with("# " + mark); });
  REQUIRE(found != lines.end());
  return found - lines.begin() + 1;
}

double ms_of(const Json& rows, const std::string& function) {
  double us = 0;
  for (const Json& row : rows) us += row["function"] == function ? row["us"].get<double>() : 0;
  return us / 1000;
}

}  // namespace cuprofile::test
