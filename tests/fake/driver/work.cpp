// Launches, copies, memsets and graphs. No memory is touched.
#include "tests/fake/driver/call.hpp"
#include "tests/fake/driver/cubin.hpp"

using namespace fake;

struct CUgraphExec_st {
  std::vector<Task> nodes;
};

namespace {

constexpr Behaviour transfer{.duration_ns = 2000};

/// All page-locked memory is this byte.
char pinned_memory;

CUstream or_default(CUstream stream, const Call& call) {
  return stream != nullptr ? stream : call.context->default_stream.load();
}

void execute(const Task& task, CUstream stream, const Call& call) {
  const auto work = std::make_shared<Work>();
  work->task = task;
  work->correlation = task.behaviour.is_conditional ? 0 : call.correlation;
  work->context_id = call.context->id;
  work->stream_id = stream->id;
  work->device = call.context->device;
  if (Tool* tool = process().tool) {
    tool->submit(stream, work);
  } else {
    enqueue(stream, work);
  }
}

CUresult issue(const Task& task, CUstream stream, const Call& call) {
  stream = or_default(stream, call);
  if (std::uint64_t id = capture(stream, task); id != 0) {
    CUpti_GraphData node{.node = reinterpret_cast<CUgraphNode>(&id)};
    tell_tool(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, call.context, &node);
  } else {
    execute(task, stream, call);
  }
  return CUDA_SUCCESS;
}

void load(const CUfunc_st& function, CUcontext context) {
  CUmod_st& module = *function.module;
  if (module.loaded.exchange(true)) return;
  // The module's text stands for its line table. A copy lasts only as long as the callback.
  for (const std::string& cubin : {cubin_with_code(function.name, module.polls), module.image}) {
    CUpti_ModuleResourceData data{1, cubin.size(), cubin.data()};
    tell_tool(CUPTI_CBID_RESOURCE_MODULE_LOADED, context, &data);
  }
}

CUresult launch(Call call, const Launch& shape, CUstream stream, const void* behaviour) {
  const cuLaunchKernel_params plain{.f = shape.function, .hStream = stream};
  const CUlaunchConfig config{.hStream = stream};
  const cuLaunchKernelEx_params extended{.config = &config, .f = shape.function};
  call.params = &plain;
  if (call.id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx) call.params = &extended;
  call.symbol = shape.function->name.c_str();
  return make_context_call(call, [&](const Call& made) {
    if (shape.warps() == 0 || shape.block[0] * shape.block[1] * shape.block[2] > 1024) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    load(*shape.function, made.context);
    Task task{.launch = shape};
    if (behaviour != nullptr) task.behaviour = *static_cast<const Behaviour*>(behaviour);
    return issue(task, stream, made);
  });
}

CUresult copy(Call call, Task::Kind kind, const Copy& ends, std::size_t bytes, CUstream stream = nullptr) {
  return make_context_call(call, [&](const Call& made) {
    issue({.kind = kind, .behaviour = transfer, .copy = ends, .bytes = bytes}, stream, made);
    if (!ends.async) wait_for(work_in_flight(made.context, or_default(stream, made)));
    return CUDA_SUCCESS;
  });
}

CUresult copy_2d(Call call, const CUDA_MEMCPY2D& what, bool async, CUstream stream) {
  const bool pinned = what.srcHost == &pinned_memory || what.dstHost == &pinned_memory;
  return copy(call, Task::Kind::copy, {what.srcMemoryType, what.dstMemoryType, async, pinned},
              what.WidthInBytes * what.Height, stream);
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return make_context_call(FAKE_CALL(cuModuleLoadData), [&](const Call&) {
    *module = new_handle<CUmod_st>();
    (*module)->image = static_cast<const char*>(image);
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return make_context_call(FAKE_CALL(cuModuleGetFunction), [&](const Call&) {
    *function = new_handle<CUfunc_st>();
    **function = {module, name};
    if ((*function)->name.starts_with("parent")) module->image = cubin_that_launches(name);
    if ((*function)->name.starts_with("spilling")) module->image = cubin_with_frame(name, 512);
    return CUDA_SUCCESS;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int /*threads*/,
                                                     std::size_t /*shared*/) {
  return make_context_call(FAKE_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor), [&](const Call& call) {
    load(*function, call.context);
    *blocks = 1;
    return CUDA_SUCCESS;
  });
}

/// It keeps its thread busy for a nanosecond a byte.
CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  *pointer = 0x1000;
  return make_context_call(FAKE_CALL(cuMemAlloc_v2), [bytes](const Call&) {
    for (const std::uint64_t until_ns = now_ns() + bytes; now_ns() < until_ns;) {
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAllocHost(void** pointer, std::size_t /*bytes*/) {
  *pointer = &pinned_memory;
  return make_context_call(FAKE_CALL(cuMemAllocHost_v2), [](const Call&) { return CUDA_SUCCESS; });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void** /*arguments*/, void** extra) {
  return launch(FAKE_CALL(cuLaunchKernel), {function, {gx, gy, gz}, {bx, by, bz}, shared}, stream, extra);
}

CUresult cuLaunchKernel_ptsz(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                             unsigned by, unsigned bz, unsigned shared, CUstream stream, void** /*arguments*/,
                             void** extra) {
  return launch(FAKE_CALL(cuLaunchKernel_ptsz), {function, {gx, gy, gz}, {bx, by, bz}, shared}, stream,
                extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                                   unsigned by, unsigned bz, unsigned shared, CUstream stream,
                                   void** /*arguments*/) {
  return launch(FAKE_CALL(cuLaunchCooperativeKernel), {function, {gx, gy, gz}, {bx, by, bz}, shared, true},
                stream, nullptr);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** /*arguments*/,
                          void** extra) {
  const Launch shape{function,
                     {config->gridDimX, config->gridDimY, config->gridDimZ},
                     {config->blockDimX, config->blockDimY, config->blockDimZ},
                     config->sharedMemBytes};
  return launch(FAKE_CALL(cuLaunchKernelEx), shape, config->hStream, extra);
}

CUresult cuMemcpyHtoD(CUdeviceptr /*to*/, const void* from, std::size_t bytes) {
  return copy(FAKE_CALL(cuMemcpyHtoD_v2), Task::Kind::copy,
              {.from = CU_MEMORYTYPE_HOST, .pinned = from == &pinned_memory}, bytes);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr /*from*/, std::size_t bytes) {
  return copy(FAKE_CALL(cuMemcpyDtoH_v2), Task::Kind::copy,
              {.to = CU_MEMORYTYPE_HOST, .pinned = to == &pinned_memory}, bytes);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* what) {
  return copy_2d(FAKE_CALL(cuMemcpy2D_v2), *what, false, nullptr);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* what, CUstream stream) {
  return copy_2d(FAKE_CALL(cuMemcpy2DAsync_v2), *what, true, stream);
}

CUresult cuMemcpyPeer(CUdeviceptr /*to*/, CUcontext /*to_context*/, CUdeviceptr /*from*/,
                      CUcontext /*from_context*/, std::size_t bytes) {
  return copy(FAKE_CALL(cuMemcpyPeer), Task::Kind::peer_copy, {}, bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr /*to*/, unsigned char /*value*/, std::size_t bytes, CUstream stream) {
  return copy(FAKE_CALL(cuMemsetD8Async), Task::Kind::memset, {.async = true}, bytes, stream);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return make_context_call(FAKE_CALL(cuStreamBeginCapture_v2), [&](const Call&) {
    if (stream == nullptr) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    begin_capture(stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return make_context_call(FAKE_CALL(cuStreamEndCapture), [&](const Call&) {
    *graph = end_capture(stream);
    return *graph != nullptr ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long /*flags*/) {
  return make_context_call(FAKE_CALL(cuGraphInstantiateWithFlags), [&](const Call& call) {
    *exec = new_handle<CUgraphExec_st>();
    (*exec)->nodes = graph->nodes;
    Tool* tool = process().tool;
    for (Task& node : (*exec)->nodes) node.instrumented = tool != nullptr && tool->instruments(call.context);
    // An executable graph has copies of the nodes, with ids of their own.
    static std::atomic<std::uint64_t> copies{0};
    for (Task& node : (*exec)->nodes) {
      std::uint64_t original = node.graph_node;
      node.graph_node = ++copies << 32;
      CUpti_GraphData cloned{.node = reinterpret_cast<CUgraphNode>(&node.graph_node),
                             .originalNode = reinterpret_cast<CUgraphNode>(&original)};
      tell_tool(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, call.context, &cloned);
    }
    return CUDA_SUCCESS;
  });
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) {
  return make_context_call(FAKE_CALL(cuGraphLaunch), [&](const Call& call) {
    for (const Task& node : exec->nodes) issue(node, stream, call);
    return CUDA_SUCCESS;
  });
}
