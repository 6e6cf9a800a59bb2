#include "shim/counting/sass_engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace cuprofile {
namespace {

/// What all engines share, under `FlushLock::keep_out`.
struct Shared {
  std::map<unsigned, std::vector<std::uint64_t>> configured;  ///< By device.
  /// By module and name. A record's `functionIndex` is the same for all functions of a module.
  std::map<std::pair<std::uint32_t, std::string>, CodeFunction> functions;
  bool names_are_copies = false;
  std::size_t bytes_not_freed = 0;
};

Shared& shared() {
  static auto* const instance = new Shared;  // Rows refer to its functions until the process is gone.
  return *instance;
}

std::string_view name_in(const CUpti_SassMetrics_Data& record) {
  return record.functionName != nullptr ? record.functionName : "";
}

const CodeFunction* function_of(const CUpti_SassMetrics_Data& record) {
  const std::string name(name_in(record));
  return &shared()
              .functions.try_emplace({record.cubinCrc, name}, CodeFunction{record.cubinCrc, name})
              .first->second;
}

}  // namespace

std::optional<std::uint64_t> find_sass_metric(const Cupti& cupti, const std::string& chip,
                                              const std::string& metric) {
  auto params = cupti_params<CUpti_SassMetrics_GetProperties_Params>();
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
  auto params = cupti_params<CUpti_SassMetricsSetConfig_Params>();
  params.numOfMetricConfig = configs.size();
  params.pConfigs = configs.data();
  params.deviceIndex = device_;
  cupti_.sass_set_config(&params);
  shared().configured.emplace(device_, metrics_);
}

void SassEngine::check_memory() {
  constexpr std::size_t most_mib = 256;
  if (shared().bytes_not_freed < most_mib << 20) return;
  throw GpuError(concat("this CUPTI keeps host memory for each counted launch, and that has reached ",
                        most_mib, " MiB; 'counterbudget 2' counts fewer launches"));
}

void SassEngine::switch_on() {
  if (on_) return;
  if (!lease_) lease_.emplace(cupti_);
  configure_device();
  auto params = cupti_params<CUpti_SassMetricsEnable_Params>();
  params.ctx = context_;
  params.enableLazyPatching = 1;  // Without it there are no records, and no error.
  cupti_.sass_enable(&params);
  on_ = true;
}

void SassEngine::switch_off() {
  if (!on_) return;
  auto params = cupti_params<CUpti_SassMetricsDisable_Params>();
  params.ctx = context_;
  cupti_.sass_disable(&params);
  on_ = false;
}

void SassEngine::unset() {
  if (!lease_) lease_.emplace(cupti_);
  auto params = cupti_params<CUpti_SassMetricsUnsetConfig_Params>();
  params.deviceIndex = device_;
  cupti_.sass_unset_config(&params);
}

void SassEngine::collect(std::vector<SassSample>& samples) {
  auto size = cupti_params<CUpti_SassMetricsGetDataProperties_Params>();
  size.ctx = context_;
  cupti_.sass_data_properties(&size);
  const std::size_t count = size.numOfPatchedInstructionRecords;
  const std::size_t instances = size.numOfInstances;
  records_.clear();
  functions_.clear();
  if (count == 0) return;  // The kernel has no instruction of these kinds.

  values_.assign(count * instances, {});
  records_.assign(count, {sizeof(CUpti_SassMetrics_Data)});
  for (std::size_t i = 0; i < count; ++i) records_[i].pInstanceValues = values_.data() + i * instances;
  auto params = cupti_params<CUpti_SassMetricsFlushData_Params>();
  params.ctx = context_;
  params.numOfPatchedInstructionRecords = count;
  params.numOfInstances = instances;
  params.pMetricsData = records_.data();
  cupti_.sass_flush(&params);

  for (const CUpti_SassMetrics_Data& record : records_) {
    if (functions_.empty() || functions_.back()->module_crc != record.cubinCrc ||
        functions_.back()->name != name_in(record))
      functions_.push_back(function_of(record));
    for (const CUpti_SassMetrics_InstanceValue& value : std::span(record.pInstanceValues, instances)) {
      const auto metric = std::find(metrics_.begin(), metrics_.end(), value.metricId);
      if (value.value == 0 || metric == metrics_.end()) continue;
      samples.push_back({{functions_.back(), record.pcOffset},
                         static_cast<std::size_t>(metric - metrics_.begin()),
                         value.value});
    }
  }
  release_names();
}

bool SassEngine::saw_other_than(std::string_view name) const {
  return std::any_of(functions_.begin(), functions_.end(),
                     [name](const CodeFunction* function) { return function->name != name; });
}

// CUPTI allocates each record's function name and never frees it, and its header does not say whose it is. So
// they are freed only in the versions where that was tried, once one function has been seen to have two.
void SassEngine::release_names() {
  constexpr std::uint32_t first_untried_version = 130300;
  const auto have_own_names = [](const CUpti_SassMetrics_Data& a, const CUpti_SassMetrics_Data& b) {
    return a.cubinCrc == b.cubinCrc && a.functionName != b.functionName && name_in(a) == name_in(b);
  };
  Shared& all = shared();
  all.names_are_copies = all.names_are_copies || std::adjacent_find(records_.begin(), records_.end(),
                                                                    have_own_names) != records_.end();
  if (!all.names_are_copies) return;
  std::uint32_t version = 0;
  const bool may_free =
      cupti_.get_version.attempt(&version) == CUPTI_SUCCESS && version < first_untried_version;
  for (const CUpti_SassMetrics_Data& record : records_) {
    constexpr std::size_t overhead_of_malloc = 24;
    if (may_free) {
      std::free(const_cast<char*>(record.functionName));
    } else {
      all.bytes_not_freed += name_in(record).size() + overhead_of_malloc;
    }
  }
}

}  // namespace cuprofile
