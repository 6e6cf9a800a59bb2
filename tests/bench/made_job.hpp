#pragma once

#include "tests/report/made_log.hpp"

namespace cuprofile::test {

constexpr unsigned made_job_ranks = 256;

/// Writes a log for each rank, and returns their paths.
/// Two streams overlap, so rows are not in the order of their starts. Every tenth row is a copy.
std::vector<std::string> make_job(const std::filesystem::path& directory, std::uint64_t rows,
                                  const LogShape& shape);

}  // namespace cuprofile::test
