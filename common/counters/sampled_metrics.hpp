#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/format/gpu_figures.hpp"

namespace cuprofile {

/// The metrics that PM sampling takes on one chip, which fit into one pass, and the figure that each gives.
struct SampledMetrics {
  std::vector<std::string> names;
  std::vector<std::size_t> figures;
  bool has_timer = true;  ///< Without one, the interval is in cycles of the GPU's system clock.
};

/// No names for a chip that is not known.
SampledMetrics sampled_metrics(std::string_view chip);

}  // namespace cuprofile
