#pragma once

#include <doctest/doctest.h>

#include "common/support/text.hpp"
#include "tests/report/made_log.hpp"
#include "tests/support/built.hpp"

namespace cuprofile::test {

using Arguments = std::vector<std::string>;
using Cells = std::map<std::string, std::string>;

inline const LogShape coalescing_shape = {
    .counters = {"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"}};

Outcome cuprofile(Arguments arguments, const Variables& variables = {});

/// A line for sh, in which `$0` is the command, run in `directory`.
Outcome shell(const std::string& line, const TempDir& directory);

/// Each line below the header, by the header's names.
std::vector<Cells> read_csv(const std::string& text);

/// What a successful `report --csv` says.
struct Summary {
  std::map<std::string, Cells> of;  ///< By name.
  std::string csv;
  std::string warnings;
};

Summary summary(Arguments arguments);

/// Both ranks say device 0, and each has something that the Visual Profiler would refuse or lose.
void make_awkward_job(const std::filesystem::path& directory);

/// With one blank for each run of blanks, so that a test does not depend on the widths of columns.
std::string squeezed(const std::string& text);

}  // namespace cuprofile::test

#define CHECK_LACKS(text, part)                                              \
  [&](const std::string& checked_text) {                                     \
    CHECK_MESSAGE(!::cuprofile::contains(checked_text, part), checked_text); \
  }(std::string(text))
