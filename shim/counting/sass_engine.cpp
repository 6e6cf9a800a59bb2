#include "shim/counting/sass_engine.hpp"

#include <cstdlib>
#include <map>

namespace cuprofile {
namespace {

/// What all engines share. Only the one that is being switched on, or is on, touches it.
struct Shared {
  std::map<unsigned, std::vector<std::uint64_t>> configured;                  ///< By device.
  std::map<std::pair<std::uint32_t, std::uint32_t>, CodeFunction> functions;  ///< By module and index.
  bool names_are_copies = false;
};

Shared& shared() {
  static auto* const instance = new Shared;  // Rows refer to its functions until the process is gone.
  return *instance;
}

const CodeFunction* function_of(const CUpti_SassMetrics_Data& record) {
  const auto [entry, is_new] = shared().functions.try_emplace({record.cubinCrc, record.functionIndex});
  if (is_new) entry->second = {record.cubinCrc, record.functionName != nullptr ? record.functionName : ""};
  return &entry->second;
}

/// Up to 13.0 at least, CUPTI allocates each record's function name and never frees it, and its header does
/// not say whose it is. So they are freed only in those versions, once one function has been seen to have
/// two.
void free_names(const Cupti& cupti, std::span<const CUpti_SassMetrics_Data> records) {
  constexpr std::uint32_t first_unchecked_version = 130100;
  const auto have_own_names = [](const CUpti_SassMetrics_Data& a, const CUpti_SassMetrics_Data& b) {
    return a.cubinCrc == b.cubinCrc && a.functionIndex == b.functionIndex && a.functionName != b.functionName;
  };
  if (std::uint32_t version = 0;
      !shared().names_are_copies && records.size() > 1 && have_own_names(records[0], records[1])) {
    shared().names_are_copies =
        cupti.get_version.attempt(&version) == CUPTI_SUCCESS && version < first_unchecked_version;
  }
  if (!shared().names_are_copies) return;
  for (const CUpti_SassMetrics_Data& record : records) std::free(const_cast<char*>(record.functionName));
}

}  // namespace

std::optional<std::uint64_t> find_sass_metric(const Cupti& cupti, const std::string& chip,
                                              const std::string& metric) {
  CUpti_SassMetrics_GetProperties_Params params{CUpti_SassMetrics_GetProperties_Params_STRUCT_SIZE};
  params.pChipName = chip.c_str();
  params.pMetricName = metric.c_str();
  const CUptiResult result = cupti.sass_metric_properties.attempt(&params);
  if (result == CUPTI_ERROR_INVALID_METRIC_NAME || result == CUPTI_ERROR_INVALID_PARAMETER)
    return std::nullopt;
  cupti.sass_metric_properties.check(result);
  return params.metric.metricId;
}

void SassEngine::configure_device() {
  if (const auto present = shared().configured.find(device_); present != shared().configured.end()) {
    if (present->second == metrics_) return;
    // After cuptiSassMetricsUnsetConfig, every cuptiSassMetricsSetConfig fails.
    throw GpuError("another context on this GPU counts other SASS metrics, and CUPTI cannot change them");
  }
  std::vector<CUpti_SassMetrics_Config> configs;
  configs.reserve(metrics_.size());
  for (const std::uint64_t metric : metrics_)
    configs.push_back({metric, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
  CUpti_SassMetricsSetConfig_Params params{CUpti_SassMetricsSetConfig_Params_STRUCT_SIZE};
  params.numOfMetricConfig = configs.size();
  params.pConfigs = configs.data();
  params.deviceIndex = device_;
  cupti_.sass_set_config(&params);
  shared().configured.emplace(device_, metrics_);
}

void SassEngine::switch_on() {
  if (on_) return;
  configure_device();
  CUpti_SassMetricsEnable_Params params{CUpti_SassMetricsEnable_Params_STRUCT_SIZE};
  params.ctx = context_;
  params.enableLazyPatching = 1;  // Without it there are no records, and no error.
  cupti_.sass_enable(&params);
  on_ = true;
}

void SassEngine::switch_off() {
  if (!on_) return;
  CUpti_SassMetricsDisable_Params params{CUpti_SassMetricsDisable_Params_STRUCT_SIZE};
  params.ctx = context_;
  cupti_.sass_disable(&params);
  on_ = false;
}

void SassEngine::collect(std::vector<SassSample>& samples) {
  CUpti_SassMetricsGetDataProperties_Params size{CUpti_SassMetricsGetDataProperties_Params_STRUCT_SIZE};
  size.ctx = context_;
  cupti_.sass_data_properties(&size);
  const std::size_t count = size.numOfPatchedInstructionRecords;
  const std::size_t instances = size.numOfInstances;
  records_.clear();
  if (count == 0) return;  // The kernel has no instruction of these kinds.

  values_.assign(count * instances, {});
  records_.assign(count, {sizeof(CUpti_SassMetrics_Data)});
  for (std::size_t i = 0; i < count; ++i) records_[i].pInstanceValues = values_.data() + i * instances;
  CUpti_SassMetricsFlushData_Params params{CUpti_SassMetricsFlushData_Params_STRUCT_SIZE};
  params.ctx = context_;
  params.numOfPatchedInstructionRecords = count;
  params.numOfInstances = instances;
  params.pMetricsData = records_.data();
  cupti_.sass_flush(&params);

  for (const CUpti_SassMetrics_Data& record : records_) {
    for (const CUpti_SassMetrics_InstanceValue& value : std::span(record.pInstanceValues, instances)) {
      const auto metric = std::find(metrics_.begin(), metrics_.end(), value.metricId);
      if (value.value == 0 || metric == metrics_.end()) continue;
      samples.push_back({{function_of(record), record.pcOffset},
                         static_cast<std::size_t>(metric - metrics_.begin()),
                         value.value});
    }
  }
  free_names(cupti_, records_);
}

}  // namespace cuprofile
