#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/doctor/examination.hpp"

namespace cuprofile::cli::doctor {

enum class Status : std::uint8_t { ok, warning, failure };

struct Finding {
  std::string topic;
  Status status = Status::ok;
  std::string text;
  std::string remedy;  ///< Every warning and failure has one.
};

using Findings = std::vector<Finding>;

Findings diagnose(const Examination& examination);

/// The parts of `diagnose`.
void diagnose_setup(const Examination& examination, Findings& findings);
void diagnose_driver(const Examination& examination, Findings& findings);
void diagnose_profiling(const Examination& examination, Findings& findings);

/// For a driver call that failed, or during which the child hung or crashed.
Finding failed_call(std::string topic, const DriverCall& call, const Ending& ending,
                    const Examination& examination);

/// How to get at the device files that `host` says are denied.
std::string remedy_for_access(const Host& host);

/// The first failure; null if profiling works.
const Finding* first_failure(const Findings& findings);

}  // namespace cuprofile::cli::doctor
