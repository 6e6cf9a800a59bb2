// The sets of PM sampling against the real CUPTI's host API, for every chip that it knows.

#include "common/counters/sampled_metrics.hpp"

#include "common/format/side_tables.hpp"
#include "tests/check/command.hpp"

namespace cuprofile::test {
namespace {

TEST_CASE("every chip that can sample has a set of metrics, which takes one pass" *
          doctest::skip(real_cupti() == nullptr)) {
  const Cupti& cupti = *real_cupti()->functions;
  int checked = 0;
  for (const std::string& chip : supported_chips(cupti)) {
    CAPTURE(chip);
    std::optional<HostMetrics> host;
    try {
      host.emplace(cupti, chip, HostMetrics::Use::sampling);
    } catch (const GpuError&) {
      continue;
    }
    const SampledMetrics set = sampled_metrics(chip);
    const bool has_them = !set.names.empty() && host->add(set.names);
    CHECK(has_them);
    if (has_them) CHECK(host->passes() == 1);
    ++checked;
  }
  CHECK(checked > 10);
}

TEST_CASE("the H100 gives every figure, in the order of the table's columns") {
  CHECK(sampled_metrics("GH100").names.size() == figure_count);
  CHECK(contains(gpu_metrics_table.columns,
                 concat(",multiprocessors,", join(figure_columns, ","), ",power_mw,")));
  CHECK(sampled_metrics("GV100").names.empty());
}

}  // namespace
}  // namespace cuprofile::test
