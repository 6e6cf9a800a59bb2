#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/profile/profile.hpp"

// What lets a cure speak of this job, and not of any.
namespace cuprofile::cli {

enum class Framework : std::uint8_t { none, pytorch, jax, cupy };

/// By the names of its kernels.
Framework framework_of(const Profile& profile);

/// The end of a sentence that begins "This names the line": ": cuprofile run OPTIONS ./app", ready to paste.
std::string rerun_with(const Job& job, std::string_view options = {});

inline constexpr std::string_view cure_for_host_work =
    "Do that work while the GPU has launches queued, do it less often, or move it to the GPU.";
inline constexpr std::string_view cure_for_exchanges =
    "Queue work on the GPU before the exchange, and wait for it afterwards; or exchange less often.";
inline constexpr std::string_view cure_for_allocations =
    "Allocate once and reuse the memory, or take it from a pool with cudaMallocAsync.";
inline constexpr std::string_view cure_for_loading_code =
    "Load and compile kernels before the loop: run each once, or set CUDA_MODULE_LOADING=EAGER.";
inline constexpr std::string_view cure_for_xla_compiles =
    "Keep shapes and types fixed, pass values that change as arrays and not as static arguments, and call "
    "jax.jit once. JAX_EXPLAIN_CACHE_MISSES=1 says what changes.";
inline constexpr std::string_view cure_for_dynamo_compiles =
    "Pad inputs to a few shapes or pass dynamic=True to torch.compile, and pass numbers that change as "
    "tensors. TORCH_LOGS=recompiles says what changes.";

std::string_view cure_for_launches(Framework framework);
std::string_view cure_for_waits(Framework framework);
std::string_view cure_for_pageable_copies(Framework framework);
std::string_view cure_for_uploads(Framework framework);
std::string_view cure_for_device_copies(Framework framework);
std::string_view cure_for_communication(Framework framework);

}  // namespace cuprofile::cli
