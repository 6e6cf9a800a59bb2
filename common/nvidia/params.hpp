#pragma once

#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include <cstddef>

// CUPTI's parameter structs begin with their size, and grow at the end from release to release. A CUPTI
// accepts only the sizes of its own and of earlier releases: neither a longer struct nor one cut short. The
// headers' `*_STRUCT_SIZE` would thus tie a build to its toolkit's CUPTI and later ones.
namespace cuprofile {

template <class Params>
struct OldestSize;

/// A zeroed struct with the size that it has in CUDA 12.6, which every later CUPTI accepts too.
template <class Params>
Params cupti_params() {
  return Params{OldestSize<Params>::value};
}

#define CUPROFILE_ENDS_AT(Params, field)                                                  \
  template <>                                                                             \
  struct OldestSize<Params> {                                                             \
    static constexpr std::size_t value = offsetof(Params, field) + sizeof(Params::field); \
  }

// Each struct's last field in the headers of CUDA 12.6. CUPTI does not read the fields after it.
// NOLINTBEGIN(bugprone-sizeof-expression)
CUPROFILE_ENDS_AT(CUpti_Profiler_Initialize_Params, pPriv);
CUPROFILE_ENDS_AT(CUpti_Profiler_DeInitialize_Params, pPriv);
CUPROFILE_ENDS_AT(CUpti_Device_GetChipName_Params, pChipName);

CUPROFILE_ENDS_AT(CUpti_SassMetrics_GetProperties_Params, metric);
CUPROFILE_ENDS_AT(CUpti_SassMetricsSetConfig_Params, deviceIndex);
CUPROFILE_ENDS_AT(CUpti_SassMetricsUnsetConfig_Params, deviceIndex);
CUPROFILE_ENDS_AT(CUpti_SassMetricsEnable_Params, enableLazyPatching);
CUPROFILE_ENDS_AT(CUpti_SassMetricsDisable_Params, numOfDroppedRecords);
CUPROFILE_ENDS_AT(CUpti_SassMetricsGetDataProperties_Params, numOfInstances);
CUPROFILE_ENDS_AT(CUpti_SassMetricsFlushData_Params, numOfInstances);
CUPROFILE_ENDS_AT(CUpti_GetCubinCrcParams, cubinCrc);
CUPROFILE_ENDS_AT(CUpti_GetSassToSourceCorrelationParams, dirName);

CUPROFILE_ENDS_AT(CUpti_Profiler_Host_Initialize_Params, pHostObject);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_Deinitialize_Params, pHostObject);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_GetBaseMetrics_Params, numMetrics);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues);
CUPROFILE_ENDS_AT(CUpti_Profiler_Host_GetSupportedChips_Params, ppChipNames);

CUPROFILE_ENDS_AT(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_Disable_Params, pRangeProfilerObject);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_Start_Params, pRangeProfilerObject);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_PushRange_Params, pRangeName);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_PopRange_Params, pRangeProfilerObject);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped);
CUPROFILE_ENDS_AT(CUpti_RangeProfiler_GetCounterDataInfo_Params, numTotalRanges);

CUPROFILE_ENDS_AT(CUpti_PmSampling_GetCounterAvailability_Params, pCounterAvailabilityImage);
CUPROFILE_ENDS_AT(CUpti_PmSampling_Enable_Params, pPmSamplingObject);
CUPROFILE_ENDS_AT(CUpti_PmSampling_Disable_Params, pPmSamplingObject);
CUPROFILE_ENDS_AT(CUpti_PmSampling_SetConfig_Params, triggerMode);
CUPROFILE_ENDS_AT(CUpti_PmSampling_GetCounterDataSize_Params, counterDataSize);
CUPROFILE_ENDS_AT(CUpti_PmSampling_CounterDataImage_Initialize_Params, pCounterData);
CUPROFILE_ENDS_AT(CUpti_PmSampling_Start_Params, pPmSamplingObject);
CUPROFILE_ENDS_AT(CUpti_PmSampling_Stop_Params, pPmSamplingObject);
CUPROFILE_ENDS_AT(CUpti_PmSampling_DecodeData_Params, overflow);
CUPROFILE_ENDS_AT(CUpti_PmSampling_GetCounterDataInfo_Params, numCompletedSamples);
CUPROFILE_ENDS_AT(CUpti_PmSampling_CounterData_GetSampleInfo_Params, endTimestamp);

CUPROFILE_ENDS_AT(CUpti_PCSamplingEnableParams, ctx);
CUPROFILE_ENDS_AT(CUpti_PCSamplingDisableParams, ctx);
CUPROFILE_ENDS_AT(CUpti_PCSamplingGetNumStallReasonsParams, numStallReasons);
CUPROFILE_ENDS_AT(CUpti_PCSamplingGetStallReasonsParams, stallReasons);
CUPROFILE_ENDS_AT(CUpti_PCSamplingConfigurationInfoParams, pPCSamplingConfigurationInfo);
CUPROFILE_ENDS_AT(CUpti_PCSamplingGetDataParams, pcSamplingData);
// NOLINTEND(bugprone-sizeof-expression)

#undef CUPROFILE_ENDS_AT

}  // namespace cuprofile
