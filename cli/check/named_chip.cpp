#include "cli/check/named_chip.hpp"

#include "common/nvidia/guarded_open.hpp"
#include "common/nvidia/host_metrics.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> chips_of_gpus[] = {
    {"V100", "GV100"}, {"T4", "TU104"},    {"A100", "GA100"}, {"A30", "GA100"},   {"A10", "GA102"},
    {"A40", "GA102"},  {"L4", "AD104"},    {"L40", "AD102"},  {"L40S", "AD102"},  {"H100", "GH100"},
    {"H200", "GH100"}, {"GH200", "GH100"}, {"B200", "GB100"}, {"GB200", "GB100"},
};

std::string find_chip(const Cupti& cupti, std::string_view name) {
  for (const auto& [gpu, chip] : chips_of_gpus) {
    if (equal_ignoring_case(name, gpu)) name = chip;
  }
  const std::vector<std::string> chips = supported_chips(cupti);
  for (const std::string& chip : chips) {
    if (equal_ignoring_case(name, chip)) return chip;
  }
  throw std::runtime_error(concat("CUPTI knows no chip '", name, "'; it knows ", join(chips, ", ")));
}

}  // namespace

NamedChip::NamedChip(const std::string& name)
    : cupti_(open_cupti_guarded(process_environment)), name_(find_chip(*cupti_.functions, name)) {
  try {
    const HostMetrics trial(*cupti_.functions, name_);
  } catch (const GpuError& error) {
    throw std::runtime_error(
        concat(cupti_.path, " lists ", name_, " but has no metrics for it: ", error.what()));
  }
}

std::optional<std::string> NamedChip::refuses_hardware(const std::vector<std::string>& metrics) {
  return refuse_hardware_metrics(*cupti_.functions, name_, metrics);
}

std::vector<std::string> NamedChip::metrics() const {
  return HostMetrics(*cupti_.functions, name_).known_metrics();
}

}  // namespace cuprofile::cli
