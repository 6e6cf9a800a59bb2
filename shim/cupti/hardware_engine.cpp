#include "shim/cupti/hardware_engine.hpp"

namespace cuprofile {

HardwareEngine::HardwareEngine(const Cupti& cupti, CUcontext context, const std::string& chip,
                               const std::vector<std::string>& metrics)
    : cupti_(cupti), host_(cupti, chip) {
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
  config.range = CUPTI_AutoRange;        // A user range gives a wrong duration.
  config.replayMode = CUPTI_UserReplay;  // Leaves replay to us, and we never do.
  config.maxRangesPerPass = 1;
  config.numNestingLevels = 1;
  config.minNestingLevel = 1;
  config.targetNestingLevel = 1;
  cupti_.range_set_config(&config);

  CUpti_RangeProfiler_Start_Params params{CUpti_RangeProfiler_Start_Params_STRUCT_SIZE};
  params.pRangeProfilerObject = profiler_.get();
  cupti_.range_start(&params);
  started_ = true;
}

void HardwareEngine::stop() {
  if (!started_) return;
  started_ = false;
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
