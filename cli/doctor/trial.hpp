#pragma once

#include "cli/doctor/examination.hpp"

namespace cuprofile::cli::doctor {

/// Profiles the built-in kernel as a job would be profiled: the driver loads `shim`, which writes a log.
Trial run_trial(const std::string& shim, int device, const std::string& line, std::chrono::seconds limit);

}  // namespace cuprofile::cli::doctor
