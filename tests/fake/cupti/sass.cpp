// The SASS metrics API, with its silent traps, and source lines.
#include <cupti_pcsampling.h>
#include <cupti_profiler_target.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>

#include "tests/fake/cupti/cupti.hpp"
#include "tests/fake/cupti/kernels.hpp"
#include "tests/fake/faults.hpp"

namespace fake {
namespace {

constexpr std::string_view prefix = "smsp__sass_";

struct Session {
  std::vector<std::uint64_t> metrics;
  bool gives_records = false;
  std::map<std::tuple<CUfunction, std::uint32_t, std::uint64_t>, std::uint64_t> values;
  WorkList counted;
  CUfunction first_caller = nullptr;  ///< Of the device function, which counts for that kernel alone.
};

struct Sass {
  std::atomic<bool> initialized{false};
  std::mutex mutex;
  std::vector<std::string> metric_names;                        ///< By id.
  std::map<std::uint32_t, std::vector<std::uint64_t>> configs;  ///< By device.
  std::map<std::pair<CUcontext, std::uint32_t>, Session> sessions;
  std::set<CUcontext> instrumented;
  std::set<std::uint32_t> unset;  ///< Devices.
  bool patches_are_stale = false;
  std::vector<const char*> first_names;  ///< So that the leak checker passes over those that come before the
                                         ///< shim knows to free them.
};

Sass& sass() {
  static auto* const instance = new Sass;
  return *instance;
}

Session* session_of(CUcontext context) {
  const auto found = sass().sessions.find({context, context->id});
  return found != sass().sessions.end() ? &found->second : nullptr;
}

std::uint64_t crc_of(std::string_view cubin) { return std::hash<std::string_view>()(cubin); }

void add_values(Session& session, CUfunction function, std::uint64_t warps) {
  std::uint32_t offset = 0;
  for (const Instruction& instruction : instructions_of(function->name)) {
    for (const std::uint64_t metric : session.metrics) {
      const auto per_warp = instruction.find(sass().metric_names.at(metric));
      if (per_warp != instruction.end())
        session.values[{function, offset, metric}] += warps * per_warp->second;
    }
    offset += instruction_size;
  }
}

void synchronize(CUcontext context) {
  invalidate_captures(context);
  wait_for(work_in_flight(context));
}

}  // namespace

bool is_profiler_initialized() { return sass().initialized; }

bool is_sass_on(CUcontext context) {
  if (!sass().initialized) return false;
  const std::lock_guard lock(sass().mutex);
  if (context != nullptr) return session_of(context) != nullptr;
  return std::any_of(sass().sessions.begin(), sass().sessions.end(),
                     [](const auto& entry) { return entry.first.first->id == entry.first.second; });
}

bool was_instrumented(CUcontext context) {
  const std::lock_guard lock(sass().mutex);
  return sass().instrumented.contains(context);
}

void end_sass_context(CUcontext context) {
  const std::lock_guard lock(sass().mutex);
  if (sass().instrumented.contains(context) && context != current_context() &&
      !sass().unset.contains(context->device))
    die("an instrumented context ended while it was not current, which crashes CUPTI at exit");
  if (sass().instrumented.erase(context) > 0 && session_of(context) == nullptr)
    sass().patches_are_stale = true;
}

void count_by_sass(CUcontext context, const std::shared_ptr<Work>& work) {
  const Launch& launch = work->task.launch;
  const std::uint64_t warps =
      recorded_kernel_kind(context->id) == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? 0 : launch.warps();
  const std::lock_guard lock(sass().mutex);
  Session* session = session_of(context);
  if (session == nullptr || !session->gives_records) return;
  if (sass().patches_are_stale) die("a kernel ran the instrumented code of a destroyed context");
  sass().instrumented.insert(context);
  session->counted.push_back(work);
  add_values(*session, launch.function, warps);
  if (launch.function->name.find("caller") == std::string::npos) return;
  static auto* const device_function =
      new CUfunc_st{new CUmod_st{"library .debug_line"}, "strided_device_function"};
  if (session->first_caller == nullptr) session->first_caller = launch.function;
  add_values(*session, device_function, session->first_caller == launch.function ? warps : 0);
}

}  // namespace fake

using namespace fake;

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*params*/) {
  FAKE_ENTER();
  if (!process().initialized) return CUPTI_ERROR_NOT_INITIALIZED;
  attach();
  sass().initialized = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerDeInitialize(CUpti_Profiler_DeInitialize_Params* /*params*/) {
  FAKE_ENTER();
  if (is_before_13()) die("in CUPTI 12 this ends the tracing");
  sass().initialized = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
  FAKE_ENTER();
  if (!sass().initialized) return CUPTI_ERROR_NOT_INITIALIZED;
  const long capability = setting("FAKE_COMPUTE_CAPABILITY", 90);
  params->pChipName = capability < 75 ? "GV100" : capability < 80 ? "TU104" : "GH100";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsGetProperties(CUpti_SassMetrics_GetProperties_Params* params) {
  FAKE_ENTER();
  const std::string_view chip = params->pChipName;
  std::string_view name = params->pMetricName;
  if (chip == "GV100") return CUPTI_ERROR_INVALID_CHIP_NAME;
  if (!name.starts_with(prefix) || name.ends_with("nonsense") ||
      (chip == "TU104" && name.ends_with("ldgsts"))) {
    return CUPTI_ERROR_INVALID_METRIC_NAME;
  }
  name.remove_prefix(prefix.size());
  const std::lock_guard lock(sass().mutex);
  std::vector<std::string>& names = sass().metric_names;
  params->metric.metricId = std::find(names.begin(), names.end(), name) - names.begin();
  if (params->metric.metricId == names.size()) names.emplace_back(name);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsSetConfig(CUpti_SassMetricsSetConfig_Params* params) {
  FAKE_ENTER();
  if (!sass().initialized) return CUPTI_ERROR_NOT_INITIALIZED;
  const std::lock_guard lock(sass().mutex);
  const auto [config, is_new] = sass().configs.try_emplace(params->deviceIndex);
  if (!is_new || sass().unset.contains(params->deviceIndex)) return CUPTI_ERROR_INVALID_OPERATION;
  for (std::size_t i = 0; i < params->numOfMetricConfig; ++i) {
    config->second.push_back(params->pConfigs[i].metricId);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsUnsetConfig(CUpti_SassMetricsUnsetConfig_Params* params) {
  FAKE_ENTER();
  const std::lock_guard lock(sass().mutex);
  sass().unset.insert(params->deviceIndex);
  return sass().configs.erase(params->deviceIndex) == 1 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiSassMetricsEnable(CUpti_SassMetricsEnable_Params* params) {
  FAKE_ENTER();
  if (!sass().initialized) return CUPTI_ERROR_NOT_INITIALIZED;
  if (params->ctx->id == 0) return CUPTI_ERROR_INVALID_CONTEXT;
  invalidate_captures(params->ctx);
  const std::lock_guard lock(sass().mutex);
  const auto config = sass().configs.find(params->ctx->device);
  if (config == sass().configs.end() || session_of(params->ctx) != nullptr) {
    return CUPTI_ERROR_INVALID_OPERATION;
  }
  sass().sessions[{params->ctx, params->ctx->id}] = {
      config->second, params->enableLazyPatching != 0 && is_resource_domain_enabled()};
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsDisable(CUpti_SassMetricsDisable_Params* params) {
  FAKE_ENTER();
  if (params->ctx->id == 0) return CUPTI_ERROR_INVALID_CONTEXT;
  synchronize(params->ctx);
  const std::lock_guard lock(sass().mutex);
  return sass().sessions.erase({params->ctx, params->ctx->id}) == 1 ? CUPTI_SUCCESS
                                                                    : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiSassMetricsGetDataProperties(CUpti_SassMetricsGetDataProperties_Params* params) {
  FAKE_ENTER();
  const std::lock_guard lock(sass().mutex);
  Session* session = session_of(params->ctx);
  if (session == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  if (is_loading_module()) die("SASS metrics were read while a module was loaded");
  if (session->values.empty()) session->counted.clear();
  params->numOfPatchedInstructionRecords = session->values.size();
  params->numOfInstances = 1;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSassMetricsFlushData(CUpti_SassMetricsFlushData_Params* params) {
  FAKE_ENTER();
  const std::lock_guard lock(sass().mutex);
  Session* session = session_of(params->ctx);
  if (session == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  if (params->numOfPatchedInstructionRecords < session->values.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  if (!is_finished(session->counted)) die("SASS metrics were read while their kernel ran");
  CUpti_SassMetrics_Data* record = params->pMetricsData;
  for (const auto& [key, value] : session->values) {
    const auto& [function, offset, metric] = key;
    record->cubinCrc = static_cast<std::uint32_t>(crc_of(function->module->image));
    record->functionIndex = 0;
    record->functionName = strdup(function->name.c_str());
    if (sass().first_names.size() < 1000) sass().first_names.push_back(record->functionName);
    record->pcOffset = offset;
    *record++->pInstanceValues = {metric, value};
  }
  session->values.clear();
  session->counted.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams* params) {
  FAKE_ENTER();
  params->cubinCrc = crc_of({static_cast<const char*>(params->cubin), params->cubinSize});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams* params) {
  FAKE_ENTER();
  const std::string_view cubin(static_cast<const char*>(params->cubin), params->cubinSize);
  if (cubin.find(".debug_line") == std::string_view::npos) return CUPTI_ERROR_UNKNOWN;
  const std::string_view function = params->functionName;
  const unsigned first_line = function.find("below") != std::string_view::npos ? 110 : 10;
  params->lineNumber = first_line + params->pcOffset / instruction_size;
  params->fileName = strdup("kernels.cu");
  params->dirName = strdup("/src");
  return CUPTI_SUCCESS;
}
