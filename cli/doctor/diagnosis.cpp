#include "cli/doctor/diagnosis.hpp"

#include <fmt/format.h>

#include "cli/env/exports.hpp"

namespace cuprofile::cli::doctor {
namespace {

Finding about_the_shim(const Shim& shim) {
  if (!shim.injected.empty() && !is_a_shim(shim.injected)) {
    return {"shim", Status::failure,
            fmt::format("another tool is in {}: {}", injection_variable, shim.injected),
            "A process takes one profiler. Leave that tool's session or unload its module, and then: "
            "eval \"$(cuprofile env)\""};
  }
  if (!shim.load_error.empty()) {
    return {
        "shim", Status::failure, "it cannot be loaded: " + shim.load_error.str(),
        "The driver ignores such a path in silence. With a whole install at hand: eval \"$(cuprofile env)\""};
  }
  if (shim.injected.empty() && !shim.preloaded) {
    return {"shim", Status::warning, fmt::format("{} is not in the environment", shim.path),
            "`cuprofile run` needs nothing more. For CUDA_PROFILE=1 to work by itself: eval \"$(cuprofile "
            "env)\""};
  }
  return {"shim", Status::ok,
          fmt::format("{} is in {}", shim.path, shim.injected.empty() ? "LD_PRELOAD" : injection_variable)};
}

Finding about_the_launcher(const Launcher& launcher) {
  if (!launcher.rank) return {"launcher", Status::ok, "none"};
  const std::string of_all = launcher.world_size ? fmt::format(" of {}", *launcher.world_size) : "";
  return {
      "launcher", Status::ok,
      fmt::format("{}, rank {}{}, from {}", launcher.name, *launcher.rank, of_all, launcher.rank_variable)};
}

Finding about_the_log(const Examined<LogPlace>& log, std::chrono::seconds limit) {
  const std::string path = log.facts.path.str();
  if (!log.ending.in_order()) {
    return {"log", Status::failure,
            fmt::format("{} {}", path.empty() ? "reading the config" : "writing beside " + path,
                        describe(log.ending, limit)),
            "The file system is stalled. Name paths on another in CUDA_PROFILE_LOG and CUDA_PROFILE_CONFIG"};
  }
  if (log.facts.fault.empty()) return {"log", Status::ok, path + " can be written"};
  return {"log", Status::failure, fmt::format("{} cannot be written: {}", path, log.facts.fault.str()),
          "Work in another directory, or name a path that you can write in CUDA_PROFILE_LOG"};
}

}  // namespace

void diagnose_setup(const Examination& examination, Findings& findings) {
  findings.push_back(about_the_shim(examination.shim));
  findings.push_back(about_the_launcher(examination.launcher));
  findings.push_back(about_the_log(examination.log, examination.limit));
}

Findings diagnose(const Examination& examination) {
  Findings findings;
  diagnose_driver(examination, findings);
  diagnose_setup(examination, findings);
  diagnose_profiling(examination, findings);
  return findings;
}

const Finding* first_failure(const Findings& findings) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [](const Finding& finding) { return finding.status == Status::failure; });
  return found != findings.end() ? &*found : nullptr;
}

}  // namespace cuprofile::cli::doctor
