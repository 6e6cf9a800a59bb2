#pragma once

#include <map>

#include "tests/report/json_report.hpp"
#include "tests/shim/job.hpp"

namespace cuprofile::test {

/// A line of the table of samples, with its stack spelled out.
struct WrittenSample {
  std::string state;
  Strings frames;  ///< The outermost first: "function:line", "function@binary", or "?".
  Strings files;   ///< Of each of those.
  double ms = 0;
  bool is_awaited = false;

  bool is_in(const std::string& frame) const;
};

/// A run of one of programs/ on the fake GPU, with `hoststacks`.
class SampledJob : public Job {
 public:
  explicit SampledJob(const std::string& more_options = "");

  /// It must succeed, and print nothing on stderr. Returns its output.
  std::string run_program(const Strings& command) const;
  void run_native(const std::string& scene) const;
  void run_python(const std::string& python, const std::string& scene);

  std::vector<WrittenSample> samples() const;
  Json report(Arguments arguments = {}) const;
};

std::string host_program(const std::string& name);

/// 3.9 to 3.14 below CUPROFILE_TEST_PYTHONS; none if that is not set.
Strings all_pythons();

/// Whether this machine gives a thread samples of its own stack.
bool has_perf_events();

/// Of the line of programs/scenes.py that ends in this comment.
long line_marked(const std::string& mark);

/// The sum of `us` over the rows with this function.
double ms_of(const Json& rows, const std::string& function);

}  // namespace cuprofile::test
