// Python's frames, read from real interpreters. How long anything takes is left to host_bench.

#include <algorithm>
#include <array>
#include <csignal>

#include "common/support/text.hpp"
#include "shim/host/python_layout.hpp"
#include "tests/host/sampled_job.hpp"

namespace cuprofile::test {
namespace {

bool any_sample(const SampledJob& job, const std::function<bool(const WrittenSample&)>& holds) {
  return std::ranges::any_of(job.samples(), holds);
}

void check_lines(const std::string& python) {
  SampledJob job;
  job.run_python(python, "lines");
  const Json report = job.report();
  const Json& idle = report["host_idle"].at(0);
  CHECK(idle["function"] == "größe");
  CHECK(idle["file"] == host_program("scenes.py"));
  CHECK(idle["line"] == line_marked("sleeps"));
  CHECK(idle["state"] == "blocked");
  const Json& wait = report["host_waits"].at(0);
  CHECK(wait["line"] == line_marked("sync"));
  for (const Json& kernel : report["activities"]) {
    if (kernel["name"] != "both") continue;
    const Json& lines = kernel["launched_from"];
    REQUIRE(lines.size() == 2);
    CHECK(lines[0]["line"] == line_marked("both_long"));
    CHECK(lines[0]["percent"].get<double>() == doctest::Approx(75));
    CHECK(lines[1]["line"] == line_marked("both_short"));
  }
  CHECK(report["activities"].size() == 2);
}

void check_states(const std::string& python) {
  SampledJob contended;
  contended.run_python(python, "gil");
  CHECK(any_sample(contended, [](const WrittenSample& sample) {
    return sample.state == "gil" && sample.is_in("between_kernels");
  }));
  SampledJob collecting;
  collecting.run_python(python, "garbage");
  CHECK(any_sample(collecting, [](const WrittenSample& sample) {
    return sample.state == "gc" && sample.is_in("between_kernels");
  }));
}

void check_no_torn_stack(const std::string& python) {
  SampledJob job;
  preload_sanitizer(job);
  const std::string script = host_program("short_calls.py");
  job.run_program({python, script, "1.5"});
  const std::vector<std::string> source = lines_of(read_file(script));
  long calls = 0;
  for (const WrittenSample& sample : job.samples()) {
    for (std::size_t i = 1; i < sample.frames.size(); ++i) {
      const std::string& caller = sample.frames[i - 1];
      const std::string callee = sample.frames[i].substr(0, sample.frames[i].find(':'));
      if (sample.files[i] != script || !has(caller, ":") || callee.starts_with('<')) continue;
      INFO(sample.frames);
      REQUIRE(sample.files[i - 1] == script);
      const std::string& line = source.at(std::stoul(caller.substr(caller.find(':') + 1)) - 1);
      CHECK((has(line, callee + "(") || has(line, callee + ")")));
      calls += callee != "main" ? 1 : 0;
    }
  }
  CHECK(calls > 0);
}

void check_restless_top(const std::string& python) {
  SampledJob job;
  job.run_python(python, "restless_top");
  const Json idle = job.report()["host_idle"];
  double all_ms = 0;
  for (const Json& row : idle) all_ms += row["us"].get<double>() / 1000;
  INFO(idle.dump());
  CHECK(ms_of(idle, "restless") + ms_of(idle, "fibonacci") > 0.75 * all_ms);
}

void check_passing_code(const std::string& python) {
  SampledJob job;
  job.run_python(python, "passing_code");
  long seen = 0;
  for (const WrittenSample& sample : job.samples()) {
    for (const std::string& frame : sample.frames) {
      if (!frame.starts_with("at_")) continue;
      CHECK(frame.substr(3, frame.find(':') - 3) == frame.substr(frame.find(':') + 1));
      ++seen;
    }
  }
  CHECK(seen > 5);
}

void check_survival(const std::string& python) {
  for (const char* scene : {"forks", "threads", "shutdown"}) {
    CAPTURE(scene);
    SampledJob job;
    job.run_python(python, scene);
    CHECK(job.logs().size() == 1);
    CHECK(job.log().notes["ended_in_order"] == "true");
  }
  SampledJob deep;
  deep.run_python(python, "recursion");
  CHECK(any_sample(deep, [](const WrittenSample& sample) {
    return sample.is_in("between_kernels") && sample.frames.front() == "?" && sample.frames.size() > 100;
  }));
}

void check_python(const std::string& python) {
  CAPTURE(python);
  check_lines(python);
  check_states(python);
  check_no_torn_stack(python);
  check_restless_top(python);
  check_passing_code(python);
  check_survival(python);
}

TEST_CASE("the system's Python has its lines and states, and comes to no harm" *
          doctest::skip(!on_path("python3"))) {
  check_python("python3");
}

TEST_CASE("so has each Python from 3.9 to 3.14" * doctest::skip(all_pythons().empty())) {
  for (const std::string& python : all_pythons()) check_python(python);
}

TEST_CASE("allocations that are shorter than a sample are named" * doctest::skip(!on_path("python3"))) {
  SampledJob job;
  job.run_python("python3", "allocations");
  const Json first = job.report()["findings"].at(0);
  INFO(first.dump());
  CHECK(has(first["evidence"], "allocates or frees memory in cuMemAlloc"));
  CHECK(first["place"] == concat(host_program("scenes.py"), ":", line_marked("allocates")));
}

TEST_CASE("a killed process's last line is on the disk, even beyond the size limit" *
          doctest::skip(!on_path("python3"))) {
  for (const char* options : {"", "maxlogsize 1k", "tracesample 5"}) {
    CAPTURE(options);
    SampledJob job(options);
    preload_sanitizer(job);
    Process python({"python3", host_program("scenes.py"), "hang"}, job.variables(), job.path());
    REQUIRE(job.await_file("stuck"));
    const auto is_named = [&] {
      if (!std::filesystem::exists(job.path("app.csv.yaml"))) return false;
      const Json last = job.report()["host_last_seen"];
      return last.size() == 1 && last[0]["function"] == "load_batch" &&
             last[0]["line"] == line_marked("hangs");
    };
    CHECK(eventually(is_named));
    kill(python.pid(), SIGKILL);
    CHECK(python.wait().signal == SIGKILL);
    CHECK(is_named());
  }
}

Json report_after_long_call_between_windows(const std::string& scene) {
  SampledJob job("tracesample 1");
  job.set("CUPROFILE_TEST_TIME_SCALE", "0.1");
  preload_sanitizer(job);
  Process python({"python3", host_program("scenes.py"), scene}, job.variables(), job.path());
  const auto has_stood_still = [&] {
    const std::filesystem::path samples = job.path("app.csv.host.csv");
    return std::filesystem::exists(samples) &&
           read_table(samples).where("state", "cuda").sum("time") > 8'000'000'000;
  };
  REQUIRE(eventually(has_stood_still, std::chrono::seconds(60)));
  kill(python.pid(), SIGKILL);
  python.wait();
  return job.report();
}

TEST_CASE("a kernel that hangs between trace windows is told, and a long call that waits for none is not" *
          doctest::skip(!on_path("python3"))) {
  const Json report = report_after_long_call_between_windows("endless_kernel");
  CHECK(report["hang"]["cause"] == "kernel");
  CHECK(report["rank_states"].at(0)["line"] == line_marked("endless"));
  CHECK(report_after_long_call_between_windows("endless_allocation")["hang"].is_null());
}

TEST_CASE("a Python that cannot be read is refused with a reason") {
  const host::OwnMemory memory;
  std::array<char, 1024> runtime{"xdebugpy"};
  const auto address = reinterpret_cast<host::Address>(runtime.data());
  CHECK_THROWS_WITH(host::python_layout(memory, address, "3.8.10"),
                    "Python 3.8.10 is not one of 3.9 to 3.14");
  CHECK_THROWS_WITH(host::python_layout(memory, address, "3.15.0"),
                    "Python 3.15.0 is not one of 3.9 to 3.14");
  CHECK_THROWS_WITH(host::python_layout(memory, 8, "3.13.1"), "Python 3.13.1 is laid out in an unknown way");
  runtime[16] = 1;
  CHECK_THROWS_WITH(host::python_layout(memory, address, "3.14.0"), "Python 3.14.0 is a free-threaded build");
}

}  // namespace
}  // namespace cuprofile::test
