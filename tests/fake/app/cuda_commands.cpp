// The commands that use CUDA. Like the runtime, the first one starts the driver and takes a primary context.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "tests/fake/app/script.hpp"
#include "tests/fake/driver/call.hpp"
#include "tests/fake/faults.hpp"

namespace fake {
namespace {

struct Application {
  std::mutex mutex;
  std::map<std::pair<std::uint32_t, std::string>, CUstream> streams;  ///< By context and name.
  std::map<std::string, CUfunction> functions;
  std::vector<CUcontext> created;
  std::atomic<CUgraphExec> graph{nullptr};
  std::atomic<unsigned> sequence{0};
};

Application& application() {
  static auto* const instance = new Application;
  return *instance;
}

thread_local CUdevice device = 0;

/// An error shows in the output, which tests compare.
void check(const char* call, CUresult result) {
  if (result != CUDA_SUCCESS) say(std::string(call) + " gave " + std::to_string(result));
}

#define CHECKED(function, ...) check(#function, function(__VA_ARGS__))

void initialize() {
  const CUresult result = cuInit(0);
  check("cuInit", result);
  if (result != CUDA_SUCCESS) std::exit(3);
}

void use_primary_context() {
  initialize();
  CUcontext context = nullptr;
  CHECKED(cuDevicePrimaryCtxRetain, &context, device);
  CHECKED(cuCtxSetCurrent, context);
}

void need_context() {
  if (current_context() == nullptr || current_context()->id == 0) use_primary_context();
}

CUstream stream_of(const Command& command) {
  need_context();
  std::string name = command.option("stream");
  if (name.empty()) return nullptr;
  if (name == "own") name += std::to_string(gettid());
  const std::lock_guard lock(application().mutex);
  CUstream& stream = application().streams[{current_context()->id, name}];
  if (stream == nullptr) CHECKED(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

CUfunction function_of(const Command& command) {
  const std::string& name = command.words.at(0);
  const std::lock_guard lock(application().mutex);
  CUfunction& function = application().functions[name];
  if (function == nullptr) {
    CUmodule module = nullptr;
    CHECKED(cuModuleLoadData, &module,
            (command.option("module", name) + (command.has_word("lineinfo") ? " .debug_line" : "")).c_str());
    CHECKED(cuModuleGetFunction, &function, module, name.c_str());
    if (function != nullptr) module->polls = command.has_word("polls") || ever_waits(name);
    if (void* flags = nullptr; ever_waits(name)) CHECKED(cuMemAllocHost, &flags, 4096);
  }
  return function;
}

std::array<unsigned, 3> dimensions(const std::string& text) {
  if (text == "next") return {++application().sequence, 1, 1};
  std::array<unsigned, 3> sizes{1, 1, 1};
  std::istringstream parts(text);
  for (unsigned& size : sizes) {
    if (std::string part; std::getline(parts, part, ',')) size = static_cast<unsigned>(std::stoul(part));
  }
  return sizes;
}

CUresult launch_via(const std::string& via, const Launch& shape, CUstream stream, Behaviour& behaviour) {
  const auto [gx, gy, gz] = shape.grid;
  const auto [bx, by, bz] = shape.block;
  auto** extra = reinterpret_cast<void**>(&behaviour);
  if (via == "runtime") return through_runtime([&] { return launch_via("", shape, stream, behaviour); });
  if (via == "ex") {
    const CUlaunchConfig config{gx, gy, gz, bx, by, bz, shape.dynamic_shared, stream};
    return cuLaunchKernelEx(&config, shape.function, nullptr, extra);
  }
  if (via == "cooperative") {
    return cuLaunchCooperativeKernel(shape.function, gx, gy, gz, bx, by, bz, shape.dynamic_shared, stream,
                                     nullptr);
  }
  return (via == "ptsz" ? cuLaunchKernel_ptsz : cuLaunchKernel)(shape.function, gx, gy, gz, bx, by, bz,
                                                                shape.dynamic_shared, stream, nullptr, extra);
}

void launch(const Command& command) {
  CUstream stream = stream_of(command);
  Behaviour behaviour{static_cast<std::uint64_t>(command.number("ns", 1000 * command.number("us", 5))),
                      static_cast<int>(command.number("wait", 0)),
                      static_cast<int>(command.number("raise", 0)),
                      static_cast<std::uint16_t>(command.number("regs", 16)),
                      static_cast<int>(command.number("static", 0)),
                      static_cast<std::uint8_t>(command.number("cache", 0)),
                      command.has_word("conditional")};
  const std::string grid = command.option("grid", "1024");
  const std::string via = command.option("via");
  Launch shape{function_of(command), grid == "next" ? std::array<unsigned, 3>{} : dimensions(grid),
               dimensions(command.option("block", "256")),
               static_cast<unsigned>(command.number("dynamic", 0))};
  for (long left = command.number("n", 1); left > 0; --left) {
    if (grid == "next") shape.grid = dimensions(grid);
    check("launch", launch_via(via, shape, stream, behaviour));
  }
}

CUmemorytype memory_type(char letter) {
  return letter == 'H' ? CU_MEMORYTYPE_HOST : letter == 'A' ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
}

void copy(const Command& command) {
  CUstream stream = stream_of(command);
  const std::string& kind = command.words.at(0);
  const auto bytes = static_cast<std::size_t>(command.number("bytes", 4096));
  void* host = nullptr;
  if (command.has_word("pinned")) CHECKED(cuMemAllocHost, &host, bytes);
  const CUDA_MEMCPY2D what{.srcMemoryType = memory_type(kind.front()),
                           .srcHost = host,
                           .dstMemoryType = memory_type(kind.back()),
                           .dstHost = host,
                           .WidthInBytes = bytes,
                           .Height = 1};
  if (command.has_word("async")) {
    CHECKED(cuMemcpy2DAsync, &what, stream);
  } else if (kind == "peer") {
    CHECKED(cuMemcpyPeer, 0, nullptr, 0, nullptr, bytes);
  } else if (kind == "HtoD") {
    CHECKED(cuMemcpyHtoD, 0, host, bytes);
  } else if (kind == "DtoH") {
    CHECKED(cuMemcpyDtoH, host, 0, bytes);
  } else {
    CHECKED(cuMemcpy2D, &what);
  }
}

void set_memory(const Command& command) {
  CHECKED(cuMemsetD8Async, 0, 0, command.number("bytes", 4096), stream_of(command));
}

void allocate_or_free(const Command& command) {
  need_context();
  Tool* const tool = process().tool;
  if (tool == nullptr) return;
  tool->memory({.memoryOperationType = command.name == "free"
                                           ? CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE
                                           : CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                .memoryKind = command.has_word("managed") ? CUPTI_ACTIVITY_MEMORY_KIND_MANAGED
                                                          : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                .address = static_cast<std::uint64_t>(command.argument(1)),
                .bytes = static_cast<std::uint64_t>(command.number("bytes", 0)),
                .timestamp = now_ns(),
                .deviceId = static_cast<std::uint32_t>(current_context()->device),
                .contextId = current_context()->id});
}

void synchronize(const Command& command) {
  need_context();
  if (command.options.contains("stream")) return CHECKED(cuStreamSynchronize, stream_of(command));
  check("cuCtxSynchronize", cuCtxSynchronize());
}

void capture_graph(const Command& command) {
  CUstream stream = stream_of(command);
  CUgraph graph = nullptr;
  CUgraphExec exec = nullptr;
  CHECKED(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  run(command.body);
  CHECKED(cuStreamEndCapture, stream, &graph);
  if (graph != nullptr) CHECKED(cuGraphInstantiateWithFlags, &exec, graph, 0);
  application().graph = exec;
}

void replay(const Command& command) {
  CUstream stream = stream_of(command);
  for (long left = command.number("n", 1); left > 0 && application().graph != nullptr; --left) {
    CHECKED(cuGraphLaunch, application().graph, stream);
  }
}

void choose_device(const Command& command) {
  device = static_cast<CUdevice>(command.argument(0));
  use_primary_context();
}

void create_context(const Command& /*command*/) {
  initialize();
  CHECKED(cuCtxCreate_v4, &application().created.emplace_back(), nullptr, 0, device);
}

void destroy_context(const Command& command) {
  CHECKED(cuCtxDestroy,
          command.words.empty() ? current_context() : application().created.at(command.argument(0)));
}

void switch_profiler(const Command& command) {
  need_context();
  check("cuProfiler", command.has_word("start") ? cuProfilerStart() : cuProfilerStop());
}

/// Another tool in the process, on the libcupti that `library` names.
void act_as_tool(const Command& command) {
  void* cupti = dlopen(command.option("library", "libcupti.so.13").c_str(), RTLD_NOW);
  if (cupti == nullptr) die(dlerror());
  if (command.has_word("subscribe")) {
    CUpti_SubscriberHandle handle = nullptr;
    const CUpti_CallbackFunc ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
    auto* subscribe = reinterpret_cast<decltype(&cuptiSubscribe)>(dlsym(cupti, "cuptiSubscribe"));
    say("cuptiSubscribe gave " + std::to_string(subscribe(&handle, ignore, nullptr)));
  }
  if (command.has_word("clock")) {
    reinterpret_cast<decltype(&cuptiActivityRegisterTimestampCallback)>(
        dlsym(cupti, "cuptiActivityRegisterTimestampCallback"))(nullptr);
  }
  if (command.has_word("finalize")) reinterpret_cast<CUptiResult (*)()>(dlsym(cupti, "cuptiFinalize"))();
}

const AddCommands cuda_commands({
    {"init", [](const Command&) { initialize(); }},
    {"device", choose_device},
    {"create", create_context},
    {"use", [](const Command& c) { CHECKED(cuCtxSetCurrent, application().created.at(c.argument(0))); }},
    {"destroy", destroy_context},
    {"release", [](const Command&) { CHECKED(cuDevicePrimaryCtxRelease, device); }},
    {"reset", [](const Command&) { CHECKED(cuDevicePrimaryCtxReset, device); }},
    {"launch", launch},
    {"copy", copy},
    {"memset", set_memory},
    {"malloc",
     [](const Command& command) {
       CUdeviceptr block = 0;
       CHECKED(cuMemAlloc, &block, static_cast<std::size_t>(command.number("bytes", 4096)));
     }},
    {"alloc", allocate_or_free},
    {"free", allocate_or_free},
    {"sync", synchronize},
    {"raise", [](const Command& command) { raise_flag(static_cast<int>(command.argument(1))); }},
    {"capture", capture_graph},
    {"replay", replay},
    {"profiler", switch_profiler},
    {"tool", act_as_tool},
});

}  // namespace

}  // namespace fake
