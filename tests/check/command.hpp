#pragma once

#include "common/nvidia/guarded_open.hpp"
#include "common/nvidia/host_metrics.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {

/// The real libcupti, if this machine has one whose host API knows the H100. No GPU is needed.
inline const FoundCupti* real_cupti() {
  static const std::optional<FoundCupti> found = []() -> std::optional<FoundCupti> {
    // It opens its companions with RTLD_DEEPBIND, on which a sanitizer ends the process.
    if (SANITIZED) return std::nullopt;
    try {
      FoundCupti cupti = open_cupti_guarded(process_environment);
      if (is_among("GH100", supported_chips(*cupti.functions))) return cupti;
    } catch (const GpuError&) {
      return std::nullopt;
    }
    return std::nullopt;
  }();
  return found ? &*found : nullptr;
}

/// Runs `cuprofile` in an empty directory, and checks that it leaves nothing there.
inline Outcome run_cuprofile(Names arguments, Variables variables = {}) {
  if (real_cupti() != nullptr) variables.emplace("CUPROFILE_CUPTI", real_cupti()->path);
  arguments.insert(arguments.begin(), build_path("bin/cuprofile"));
  const TempDir dir;
  Outcome outcome = run(arguments, variables, dir.path());
  CHECK(std::filesystem::is_empty(dir.path()));
  return outcome;
}

}  // namespace cuprofile::test
