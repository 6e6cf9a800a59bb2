#include "shim/collectors/collectors.hpp"

#include "shim/collectors/allocations.hpp"
#include "shim/collectors/api_calls.hpp"
#include "shim/collectors/counting_cost.hpp"
#include "shim/collectors/gpu_metrics.hpp"
#include "shim/collectors/managed_memory.hpp"
#include "shim/collectors/mpi_calls.hpp"
#include "shim/collectors/nvtx.hpp"
#include "shim/collectors/source_lines.hpp"
#include "shim/collectors/stalls.hpp"
#include "shim/collectors/windows.hpp"
#include "shim/counting/launch_serializer.hpp"

namespace cuprofile {

std::vector<std::unique_ptr<Collector>> make_collectors(const Run& run, const Cupti& cupti,
                                                        FlushLock& flush_lock, LaunchSerializer* counting) {
  const Config& config = run.settings.config;
  std::vector<std::unique_ptr<Collector>> all;
  if (config.api_trace) all.push_back(std::make_unique<ApiCalls>(cupti));
  if (config.memory_trace) {
    all.push_back(std::make_unique<Allocations>());
    all.push_back(std::make_unique<ManagedMemory>(cupti, run.settings, run.messages));
  }
  if (config.mpi_trace) all.push_back(std::make_unique<MpiCalls>(run.settings, run.messages));
  if (config.nvtx) all.push_back(std::make_unique<NvtxTable>(run));
  if (counting != nullptr && config.source_lines) all.push_back(std::make_unique<SourceLines>(cupti));
  if (counting != nullptr && config.counter_budget_percent)
    all.push_back(std::make_unique<CountingCost>(run.settings, run.messages, counting->sampler(),
                                                 counting->refunds(), run.start));
  if (config.trace_sample_percent) all.push_back(std::make_unique<WindowsTable>(run));
  if (config.gpu_metrics)
    all.push_back(std::make_unique<GpuMetrics>(run, cupti, counting != nullptr ? &flush_lock : nullptr));
  if (config.stalls) all.push_back(std::make_unique<Stalls>(run, cupti));
  return all;
}

}  // namespace cuprofile
