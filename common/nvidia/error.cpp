#include "common/nvidia/error.hpp"

#include <cupti_result.h>

#include "common/support/text.hpp"

namespace cuprofile {
namespace {

// The headers of CUDA 12.6 have no names for these.
constexpr int mig_not_supported = 43;
constexpr int sli_not_supported = 44;
constexpr int wsl_not_supported = 45;
constexpr int invalid_chip_name = 46;

std::string_view cause_and_remedy(int result) {
  switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "this user has no permission for GPU counters; an administrator can load the nvidia module with "
             "NVreg_RestrictProfilingToAdminUsers=0 (on Jetson, add the user to the groups video and debug)";
    case CUPTI_ERROR_HARDWARE_BUSY:
      return "the GPU's counters are busy, held by another process or by DCGM; run one process per GPU, or "
             "pause DCGM with 'dcgmi profile --pause'";
    case CUPTI_ERROR_NOT_INITIALIZED:
      return "CUPTI cannot start, as the driver is older than this CUPTI, is the stub libcuda, or "
             "libnvperf_host.so is not beside libcupti; 'cuprofile doctor' tells which";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
    case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
      return "another profiler or debugger is using CUPTI; run one tool at a time";
    case CUPTI_ERROR_NOT_SUPPORTED:
    case CUPTI_ERROR_INVALID_DEVICE:
    case invalid_chip_name:
    case CUPTI_ERROR_API_NOT_IMPLEMENTED:
      return "not supported on this GPU, under MPS, or by this CUPTI; CUPROFILE_CUPTI can name another (GPUs "
             "before Turing need that of CUDA 12)";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
    case mig_not_supported:
    case sli_not_supported:
    case wsl_not_supported:
      return "not supported on a virtual, MIG, SLI, mining or confidential GPU, or under WSL; use a plain "
             "GPU";
    case CUPTI_ERROR_OUT_OF_MEMORY:
      return "out of memory; leave CUPTI some room on the GPU";
    default:
      return "see CUptiResult in cupti_result.h, and try 'cuprofile doctor'";
  }
}

}  // namespace

std::string describe_cupti_error(const char* call, int result) {
  return concat(call, " failed with error ", result, ": ", cause_and_remedy(result));
}

}  // namespace cuprofile
