#include "cli/features/host/chores.hpp"

#include <algorithm>

#include "cli/time/advice.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli::host_stacks {
namespace {

struct PythonSign {
  std::string_view file;
  std::string_view function;  ///< Its end; empty for any.
  Chore chore;
};

/// The first that any frame shows holds, so a chore stands before those that it brings about.
constexpr PythonSign python_signs[] = {
    {"/jax/_src/compiler.py", "", Chore::xla},
    {"/jax/_src/pjit.py", "_create_pjit_jaxpr", Chore::xla},
    {"/jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr_dynamic", Chore::xla},
    {"/jax/_src/interpreters/partial_eval.py", "trace_to_jaxpr", Chore::xla},
    {"/jax/_src/interpreters/pxla.py", "compile", Chore::xla},
    {"/jax/_src/interpreters/pxla.py", "lower_sharding_computation", Chore::xla},
    {"/jax/_src/interpreters/mlir.py", "", Chore::xla},
    {"/torch/_dynamo/convert_frame.py", "", Chore::dynamo},
    {"/torch/_inductor/compile_fx.py", "", Chore::dynamo},
    {"/torch/_inductor/runtime/triton_heuristics.py", "autotune_to_one_config", Chore::dynamo},
    {"/triton/runtime/autotuner.py", "_bench", Chore::triton_tuning},
    {"/triton/compiler/compiler.py", "compile", Chore::triton},
    {"/triton/compiler/compiler.py", "_init_handles", Chore::triton},
    {"/triton/runtime/jit.py", "_do_compile", Chore::triton},
    {"/triton/runtime/build.py", "", Chore::triton},
    {"/numba/core/compiler.py", "", Chore::numba},
    {"/numba/core/dispatcher.py", "_compile_for_args", Chore::numba},
    {"/numba/cuda/dispatcher.py", "compile", Chore::numba},
    {"/cupy/cuda/compiler.py", "", Chore::nvrtc},
    {"/pycuda/compiler.py", "", Chore::nvrtc},
    {"/torch/utils/data/dataloader.py", "_get_iterator", Chore::starting_loaders},
    {"/torch/utils/data/dataloader.py", "_shutdown_workers", Chore::starting_loaders},
    {"/torch/utils/data/_utils/fetch.py", "", Chore::loading},
    {"/torch/utils/data/_utils/pin_memory.py", "", Chore::loading},
    {"/torch/utils/data/dataloader.py", "_get_data", Chore::awaiting_loaders},
    {"/jax/_src/interpreters/pxla.py", "batched_device_put", Chore::staging},
    {"/torch/serialization.py", "save", Chore::checkpoint},
    {"/torch/distributed/checkpoint/", "save", Chore::checkpoint},
    {"/safetensors/", "save_file", Chore::checkpoint},
    {"/orbax/checkpoint/", "save", Chore::checkpoint},
    {"/flax/training/checkpoints.py", "save_checkpoint", Chore::checkpoint},
    {"/torch/utils/tensorboard/", "", Chore::logging},
    {"/tensorboardX/", "", Chore::logging},
    {"/wandb/sdk/wandb_run.py", "log", Chore::logging},
    {"/matplotlib/", "savefig", Chore::logging},
    {"/torch/fx/traceback.py", "format_stack", Chore::detecting_anomalies},
    {"/torch/nn/parallel/replicate.py", "", Chore::replicating},
    {"/torch/cuda/memory.py", "empty_cache", Chore::emptying_cache},
};

struct NativeSign {
  std::string_view binary;    ///< Its start; empty for any.
  std::string_view function;  ///< A part of it; empty for any.
  Chore chore;
};

constexpr NativeSign native_signs[] = {
    {"libtorch_cuda", "try_plans", Chore::cudnn_planning},
    {"libtorch_cuda", "get_plans_from_find", Chore::cudnn_planning},
    {"libtorch_cuda", "generate_and_filter_plans", Chore::cudnn_planning},
    {"libcudnn", "cudnnBackendFinalize", Chore::cudnn_planning},
    {"libcudnn", "cudnnFindConvolution", Chore::cudnn_planning},
    {"xla_cuda_plugin", "Compile", Chore::xla},
    {"xla_cuda_plugin", "PjRtClient::Linearize", Chore::staging},
    {"libnvrtc", "", Chore::nvrtc},
    {"libnvJitLink", "", Chore::nvrtc},
    {"", "emptyCache", Chore::emptying_cache},
};

/// Those that take memory from the system each time, as a pool does not.
bool is_allocation(std::string_view function) {
  constexpr std::string_view families[] = {"cudaMalloc", "cudaFree",  "cudaHostAlloc",  "cudaHostRegister",
                                           "cuMemAlloc", "cuMemFree", "cuMemHostAlloc", "cuMemHostRegister"};
  return !contains(function, "Async") &&
         std::ranges::any_of(families, [&](std::string_view family) { return function.starts_with(family); });
}

}  // namespace

ChoreWords words_of(Chore chore) {
  switch (chore) {
    case Chore::xla:
      return {"compiles with XLA", false, cure_for_xla_compiles, "XLA"};
    case Chore::dynamo:
      return {"compiles with torch.compile", false, cure_for_dynamo_compiles, "torch.compile"};
    case Chore::triton_tuning:
      return {
          "autotunes a Triton kernel", false,
          "Triton tunes again for each new value of the autotuner's key: take what changes out of the key, "
          "or round it. TRITON_PRINT_AUTOTUNING=1 tells each time."};
    case Chore::triton:
      return {"compiles a Triton kernel", false,
              "Triton compiles again for each new value of a tl.constexpr: pass what changes as a plain "
              "argument, or round it up with triton.next_power_of_2."};
    case Chore::numba:
      return {"compiles with Numba", false,
              "Define the function once, outside the loop, keep its arguments' types fixed, and give it "
              "cache=True."};
    case Chore::nvrtc:
      return {
          "compiles a CUDA kernel", false,
          "Make each kernel once, outside the loop, and pass values that change as arguments and not in its "
          "source."};
    case Chore::cudnn_planning:
      return {"lets cuDNN choose algorithms", false,
              "cuDNN does that for each new shape: pad inputs to a few shapes. If they must vary, set "
              "torch.backends.cudnn.benchmark = False."};
    case Chore::starting_loaders:
      return {"starts and stops a DataLoader's workers", false,
              "Make the DataLoader once, and give it persistent_workers=True."};
    case Chore::loading:
      return {"loads data", true,
              "Give the DataLoader workers, so that it loads while the GPU works: num_workers=4, "
              "pin_memory=True, persistent_workers=True."};
    case Chore::awaiting_loaders:
      return {"", false,
              "The DataLoader's workers are too slow: give it more of them and more cores, or make an item "
              "cheaper to load."};
    case Chore::staging:
      return {"copies NumPy arrays for the GPU", false,
              "JAX does that in each call that is given one. Put what stays the same on the GPU once, with "
              "jax.device_put, and send each batch a step ahead."};
    case Chore::checkpoint:
      return {"saves a checkpoint", true,
              "Save less often or to a faster disk, or in the background, as "
              "torch.distributed.checkpoint.async_save does."};
    case Chore::logging:
      return {"writes logs or plots", true,
              "Log less often, above all histograms and images, or from another process."};
    case Chore::detecting_anomalies:
      return {"records stacks for anomaly detection", false,
              "Turn torch.autograd.set_detect_anomaly off when you are not debugging."};
    case Chore::replicating:
      return {"copies the model to each GPU", false, "Use DistributedDataParallel in place of DataParallel."};
    case Chore::emptying_cache:
      return {
          "empties PyTorch's cache of GPU memory", false,
          "Take torch.cuda.empty_cache() out of the loop: each step then has to allocate that memory again."};
    case Chore::allocating:
      return {"allocates or frees memory", true, cure_for_allocations};
    case Chore::importing:
      return {"imports modules", false, "Import before the loop."};
    case Chore::none:
      break;
  }
  return {};
}

Chore chore_in(std::span<const Frame* const> frames, std::span<const Frame* const> callees) {
  for (const PythonSign& sign : python_signs) {
    const auto shows = [&sign](const Frame* frame) {
      return frame->kind == FrameKind::python && frame->function != "<module>" &&
             frame->function.ends_with(sign.function) && contains(frame->file, sign.file);
    };
    if (std::ranges::any_of(frames, shows)) return sign.chore;
  }
  // A program that runs while it is being imported is not importing.
  if (std::ranges::any_of(callees, [](const Frame* frame) { return frame->function == "_find_and_load"; }))
    return Chore::importing;
  for (const NativeSign& sign : native_signs) {
    const auto shows = [&sign](const Frame* frame) {
      return frame->kind == FrameKind::native && file_name_of(frame->binary).starts_with(sign.binary) &&
             contains(frame->function, sign.function);
    };
    if (std::ranges::any_of(frames, shows)) return sign.chore;
  }
  const auto allocates = [](const Frame* frame) {
    return frame->kind == FrameKind::native && is_allocation(frame->function);
  };
  return std::ranges::any_of(frames, allocates) ? Chore::allocating : Chore::none;
}

}  // namespace cuprofile::cli::host_stacks
