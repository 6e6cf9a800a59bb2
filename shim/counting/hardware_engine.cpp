#include "shim/counting/hardware_engine.hpp"

namespace cuprofile {

Span span_of(const Cupti& cupti) { return cupti.is_before_13() ? Span::call : Span::kernel; }

// Only sums of what happens in a multiprocessor stand still while no kernel runs. Clocks, rates and the
// traffic of the memory system do not.
bool is_true_over(Span span, std::string_view metric) {
  if (span == Span::kernel) return true;
  const std::string_view unit = metric.substr(0, metric.find("__"));
  const bool is_clock =
      contains(metric, "elapsed") || (contains(metric, "__cycles_") && metric != "sm__cycles_active.sum");
  return (unit == "sm" || unit == "smsp" || unit == "l1tex") && metric.ends_with(".sum") && !is_clock;
}

HardwareEngine::HardwareEngine(const Cupti& cupti, CUcontext context, const std::string& chip,
                               const std::vector<std::string>& metrics, Span span)
    : cupti_(cupti), span_(span), host_(cupti, chip) {
  if (!host_.add(metrics)) throw GpuError(concat(chip, " lacks one of ", join(metrics, ", ")));
  config_ = host_.config_image();

  CUpti_RangeProfiler_Enable_Params enable{CUpti_RangeProfiler_Enable_Params_STRUCT_SIZE};
  enable.ctx = context;
  cupti.range_enable(&enable);
  profiler_.reset(enable.pRangeProfilerObject, [this](CUpti_RangeProfiler_Object* profiler) {
    if (abandoned_) return;
    CUpti_RangeProfiler_Disable_Params disable{CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE};
    disable.pRangeProfilerObject = profiler;
    cupti_.range_disable.attempt(&disable);
  });

  std::vector<const char*> names = host_.names();
  CUpti_RangeProfiler_GetCounterDataSize_Params size{
      CUpti_RangeProfiler_GetCounterDataSize_Params_STRUCT_SIZE};
  size.pRangeProfilerObject = profiler_.get();
  size.pMetricNames = names.data();
  size.numMetrics = names.size();
  size.maxNumOfRanges = 1;
  size.maxNumRangeTreeNodes = 1;
  cupti.range_data_size(&size);
  data_.resize(size.counterDataSize);
}

void HardwareEngine::start() {
  CUpti_RangeProfiler_CounterDataImage_Initialize_Params image{
      CUpti_RangeProfiler_CounterDataImage_Initialize_Params_STRUCT_SIZE};
  image.pRangeProfilerObject = profiler_.get();
  image.counterDataSize = data_.size();
  image.pCounterData = data_.data();
  cupti_.range_initialize_data(&image);

  CUpti_RangeProfiler_SetConfig_Params config{CUpti_RangeProfiler_SetConfig_Params_STRUCT_SIZE};
  config.pRangeProfilerObject = profiler_.get();
  config.configSize = config_.size();
  config.pConfig = config_.data();
  config.counterDataImageSize = data_.size();
  config.pCounterDataImage = data_.data();
  config.range = span_ == Span::kernel ? CUPTI_AutoRange : CUPTI_UserRange;
  config.replayMode = CUPTI_UserReplay;  // Leaves replay to us, and we never do.
  config.maxRangesPerPass = 1;
  config.numNestingLevels = 1;
  config.minNestingLevel = 1;
  config.targetNestingLevel = 1;
  cupti_.range_set_config(&config);

  CUpti_RangeProfiler_Start_Params params{CUpti_RangeProfiler_Start_Params_STRUCT_SIZE};
  params.pRangeProfilerObject = profiler_.get();
  cupti_.range_start(&params);
  if (span_ == Span::call) {
    CUpti_RangeProfiler_PushRange_Params push{CUpti_RangeProfiler_PushRange_Params_STRUCT_SIZE};
    push.pRangeProfilerObject = profiler_.get();
    push.pRangeName = "launch";
    const CUptiResult pushed = cupti_.range_push.attempt(&push);
    if (pushed != CUPTI_SUCCESS) stop_counters();
    cupti_.range_push.check(pushed);
  }
  started_ = true;
}

void HardwareEngine::stop() {
  if (!started_) return;
  started_ = false;
  CUpti_RangeProfiler_PopRange_Params pop{CUpti_RangeProfiler_PopRange_Params_STRUCT_SIZE};
  pop.pRangeProfilerObject = profiler_.get();
  const CUptiResult popped = span_ == Span::call ? cupti_.range_pop.attempt(&pop) : CUPTI_SUCCESS;
  stop_counters();
  cupti_.range_pop.check(popped);
}

void HardwareEngine::stop_counters() {
  CUpti_RangeProfiler_Stop_Params params{CUpti_RangeProfiler_Stop_Params_STRUCT_SIZE};
  params.pRangeProfilerObject = profiler_.get();
  cupti_.range_stop(&params);
}

void HardwareEngine::discard() {
  CUpti_RangeProfiler_DecodeData_Params params{CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE};
  params.pRangeProfilerObject = profiler_.get();
  cupti_.range_decode(&params);
}

std::vector<double> HardwareEngine::collect() {
  CUpti_RangeProfiler_DecodeData_Params decode{CUpti_RangeProfiler_DecodeData_Params_STRUCT_SIZE};
  decode.pRangeProfilerObject = profiler_.get();
  cupti_.range_decode(&decode);

  CUpti_RangeProfiler_GetCounterDataInfo_Params info{
      CUpti_RangeProfiler_GetCounterDataInfo_Params_STRUCT_SIZE};
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  cupti_.range_data_info(&info);
  if (info.numTotalRanges != 1 || decode.numOfRangeDropped != 0) {
    throw GpuError(concat("the range profiler saw ", info.numTotalRanges + decode.numOfRangeDropped,
                          " kernels where one was launched"));
  }
  return host_.evaluate(data_);
}

}  // namespace cuprofile
