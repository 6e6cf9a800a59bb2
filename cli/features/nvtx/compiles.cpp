#include <algorithm>
#include <cmath>
#include <map>

#include "cli/features/nvtx/ranges.hpp"
#include "cli/output/units.hpp"
#include "cli/time/advice.hpp"
#include "cli/time/idle_findings.hpp"
#include "common/support/text.hpp"

// Some compilers put a range round each compilation, and round each of its stages.
namespace cuprofile::cli {
namespace {

constexpr double least_compiles = 3;

/// XLA, which JAX and TensorFlow use, names the function: "XlaCompile:#module=jit_update#",
/// "XlaEmitLlvmIr:#module=jit_update,program_id=662#".
std::string_view compiled_by_xla(std::string_view range) {
  constexpr std::string_view key = "module=";
  const std::size_t at = std::min(range.find("#module="), range.find(",module="));
  if (!range.starts_with("Xla") || at == std::string_view::npos) return {};
  range.remove_prefix(at + 1 + key.size());
  return range.substr(0, range.find_first_of(",#"));
}

/// PyTorch has such ranges under `emit_nvtx`.
std::string_view compiled_by_dynamo(std::string_view range) {
  return range.ends_with("(dynamo_timed)") ? "A function" : "";
}

struct Compiler {
  std::string_view name;  ///< Also the `idle_name` of a finding that has seen it in the host's stacks.
  std::string_view whole_range;
  std::string_view (*function_in)(std::string_view range);  ///< Empty for a range that is none of its stages.
  std::string_view cure;
};

constexpr Compiler compilers[] = {
    {"XLA", "XlaCompile:", compiled_by_xla, cure_for_xla_compiles},
    {"torch.compile", "_compile.compile_inner", compiled_by_dynamo, cure_for_dynamo_compiles}};

struct Compiles {
  Figure calls;
  Figure idle_ns;
};

/// What changes one function's shapes changes those of the next, so all of them are one finding.
void add_compiles_of(const Compiler& compiler, const Ranges& ranges, const Profile& profile,
                     std::vector<Finding>& findings) {
  std::map<std::string_view, Compiles> by_function;
  for (const RangeTotals& range : ranges.by_name) {
    const std::string_view function = compiler.function_in(range.host.name);
    const Figure calls = range.host.calls / static_cast<double>(profile.gpu_ranks().size());
    if (range.host.name.starts_with(compiler.whole_range) && !function.empty() &&
        calls.value >= least_compiles)
      by_function[function].calls = calls;
  }
  Figure idle_ns;
  Interval longest;
  for (const IdleGroup& gaps : profile.idle) {
    const std::string_view function = compiler.function_in(gaps.cause);
    if (gaps.kind != Cause::range || function.empty()) continue;
    // XLA's tuner compiles parts of a function under names of their own.
    if (const auto compiles = by_function.find(function); compiles != by_function.end())
      compiles->second.idle_ns += gaps.ns;
    idle_ns += gaps.ns;
    if (gaps.longest.length() > longest.length()) longest = gaps.longest;
  }
  if (by_function.empty()) return;
  const auto& [function, most] = *std::ranges::max_element(
      by_function, {}, [](const auto& entry) { return entry.second.idle_ns.value; });
  if (!matters(idle_ns, profile.time_use) || 4 * most.idle_ns.value < idle_ns.value) return;

  Finding finding{
      .kind = "repeated_compiles",
      .title = concat(function, " is compiled again and again"),
      .evidence = concat(compiler.name, " compiles it ", most.calls.mark(),
                         format_count(std::round(most.calls.value)), " times, and the GPU waits for that",
                         most.idle_ns.value < idle_ns.value ? " and for other compiles" : "", " for ",
                         share_of_run(idle_ns, profile.time_use)),
      .cure = std::string(compiler.cure),
      .stake_ns = idle_ns.value,
      .at = longest,
      .culprit = concat("while ", compiler.name, " compiles")};
  // The host's stacks know the line, and also see the tracing that comes before the compiler's own ranges.
  const auto is_of_stacks = [&](const Finding& other) {
    return !other.idle_cause && other.idle_name == compiler.name;
  };
  if (const auto of_stacks = std::ranges::find_if(findings, is_of_stacks); of_stacks != findings.end()) {
    finding.place = of_stacks->place;
    finding.place_share = of_stacks->place_share;
    finding.stake_ns = std::max(finding.stake_ns, of_stacks->stake_ns);
  }
  std::erase_if(findings, [&](const Finding& other) {
    return is_of_stacks(other) ||
           (other.idle_cause == Cause::range && !compiler.function_in(other.idle_name).empty());
  });
  findings.push_back(std::move(finding));
}

}  // namespace

void add_repeated_compiles(const Ranges& ranges, const Profile& profile, std::vector<Finding>& findings) {
  for (const Compiler& compiler : compilers) add_compiles_of(compiler, ranges, profile, findings);
}

}  // namespace cuprofile::cli
