#pragma once

#include "shim/cupti/nvtx_hooks.hpp"

// The shim's part in a process's life: load, the start of CUDA, fork and exit.
namespace cuprofile {

/// At load. A preloaded shim names itself in CUDA_INJECTION64_PATH, so that both ways of loading are one.
void offer_to_driver() noexcept;

/// Reads the variables and, if they ask for it, starts the profiler. Only the first call does anything.
void start_profiling() noexcept;

/// False if ranges are known not to be wanted.
bool attach_nvtx(NvtxExportTable export_table) noexcept;

/// At exit. A preloaded shim that the driver never called would otherwise fail in silence.
void explain_if_never_started() noexcept;

}  // namespace cuprofile
