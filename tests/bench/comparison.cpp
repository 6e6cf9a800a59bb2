#include "tests/bench/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tests/gpu/paths.hpp"

namespace cuprofile::test {
namespace {

double number_after(const std::string& text, const std::string& word) {
  const std::size_t at = text.find(word + " ");
  return at == std::string::npos ? 0 : std::strtod(text.c_str() + at + word.size(), nullptr);
}

/// Every rank and context has notes of its own.
void add_notes(const std::filesystem::path& directory, Result& result) {
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    if (entry.path().extension() != ".yaml") continue;
    const Notes notes(entry.path());
    result.rows += notes.number("rows");
    result.lost += notes.total("lost");
    result.counted += notes.number("counted");
    result.used_percent =
        std::max(result.used_percent, std::strtod(notes["budget.used_percent"].c_str(), nullptr));
  }
}

std::vector<double> all_of(const std::vector<Result>& runs, double Result::*figure) {
  std::vector<double> values;
  values.reserve(runs.size());
  for (const Result& run : runs) values.push_back(run.*figure);
  return values;
}

}  // namespace

Result run_once(const Contender& contender, const Workload& workload) {
  const TempDir directory;
  Strings command = contender.prefix;
  command.insert(command.end(), workload.command.begin(), workload.command.end());
  const long count = workload.count / contender.count_divisor;
  command.push_back(std::to_string(count));
  const auto start = std::chrono::steady_clock::now();
  const Outcome outcome =
      Process(command, contender.variables, directory.path()).wait(std::chrono::seconds(500));
  Result result{
      .microseconds = number_after(outcome.out, "result"),
      .whole_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
      .early_mib = number_after(outcome.out, "early") / 1024,
      .peak_mib = static_cast<double>(outcome.peak_kib) / 1024};
  if (result.microseconds == 0)
    throw std::runtime_error(command[0] + " failed: " + outcome.out + outcome.err);
  if (!contender.variables.contains("CUDA_PROFILE")) return result;

  add_notes(directory.path(), result);
  const bool has_windows = has(contender.variables.at("CUPROFILE_OPTIONS"), "tracesample");
  if ((result.rows < count && !has_windows) || result.lost > 0)
    fmt::print("  warning: {} has {} rows, and lost {} records\n", contender.name, result.rows, result.lost);
  if (workload.keeps_report)
    result.report = run({in_build("bin/cuprofile"), "report", "--json", directory.path()}).out;
  if (workload.keeps_log) result.log = read_file(directory / "log.csv");
  return result;
}

std::vector<Result> compare(const std::vector<Contender>& contenders, const Workload& workload, int turns) {
  std::vector<std::vector<Result>> runs(contenders.size());
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t c = 0; c < contenders.size(); ++c) runs[c].push_back(run_once(contenders[c], workload));
  }
  std::vector<Result> results;
  for (std::size_t c = 0; c < contenders.size(); ++c) {
    Result& result = results.emplace_back(runs[c].back());
    for (const auto figure : {&Result::microseconds, &Result::whole_seconds, &Result::used_percent})
      result.*figure = median(all_of(runs[c], figure));
    const auto [least, most] = std::ranges::minmax(all_of(runs[c], &Result::microseconds));
    fmt::print("  {} ranged from {:.3f} to {:.3f} us\n", contenders[c].name, least, most);
  }
  return results;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace cuprofile::test
