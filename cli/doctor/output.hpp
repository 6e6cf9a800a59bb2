#pragma once

#include <string>

#include "cli/doctor/diagnosis.hpp"

namespace cuprofile::cli::doctor {

/// Every finding, with its remedy.
std::string as_table(const Findings& findings);

/// One line that tells a rank from the others of its job.
std::string as_line(const Examination& examination, const Findings& findings);

/// One object on one line, so that the ranks of a job give JSON Lines.
std::string as_json(const Examination& examination, const Findings& findings);

}  // namespace cuprofile::cli::doctor
