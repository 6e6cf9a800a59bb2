// Graphs whose number of records does not follow from their nodes.

#include <cuda_profiler_api.h>

#include <atomic>

#include "tests/gpu/programs/driver.cuh"
#include "tests/gpu/programs/probe.cuh"

extern "C" __global__ void count_down(cudaGraphConditionalHandle condition, int* left) {
  cudaGraphSetConditional(condition, --*left > 0);
}

static cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph));
  return executable;
}

template <class Work>
static cudaGraph_t capture(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  work();
  check(cudaStreamEndCapture(stream, &graph));
  return graph;
}

/// Runs `between` and `count_down` until `*left` is 0.
static cudaGraph_t while_loop(cudaStream_t stream, const ProbeArrays& arrays, int* left) {
  cudaGraph_t graph = nullptr;
  check(cudaGraphCreate(&graph, 0));
  cudaGraphConditionalHandle condition = 0;
  check(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault));
  CUgraphNodeParams loop{CU_GRAPH_NODE_TYPE_CONDITIONAL};
  loop.conditional.handle = condition;
  check(DRIVER(cuCtxGetCurrent)(&loop.conditional.ctx));
  loop.conditional.type = CU_GRAPH_COND_TYPE_WHILE;
  loop.conditional.size = 1;
  CUgraphNode node = nullptr;
  // The runtime's call has other parameters in CUDA 12 than in 13.
  check(DRIVER(cuGraphAddNode_v2)(&node, graph, nullptr, nullptr, 0, &loop));

  cudaGraph_t body = loop.conditional.phGraph_out[0];
  check(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  between<<<9, probe_threads, 0, stream>>>(arrays.from, arrays.to);
  count_down<<<1, 1, 0, stream>>>(condition, left);
  check(cudaStreamEndCapture(stream, &body));
  return graph;
}

// Only the launch with 5 rounds lies between start and stop.
SCENARIO(while_graph_in_window) {
  const ProbeArrays arrays;
  cudaStream_t stream = new_stream();
  int* left = device_array<int>(1);
  cudaGraphExec_t loop = instantiate(while_loop(stream, arrays, left));
  for (const int rounds : {3, 5, 9}) {
    check(cudaMemcpy(left, &rounds, sizeof rounds, cudaMemcpyHostToDevice));
    synchronize();
    if (rounds == 5) check(cudaProfilerStart());
    check(cudaGraphLaunch(loop, stream));
    synchronize();
    if (rounds == 5) check(cudaProfilerStop());
    require(read_back(left) == 0);
  }
}

// A host node alone, and a kernel node that is switched off.
SCENARIO(graphs_without_gpu_work) {
  const ProbeArrays arrays;
  launch_before(arrays);
  cudaStream_t stream = new_stream();

  static std::atomic<int> calls{0};
  const cudaHostFn_t tally = [](void*) { ++calls; };
  cudaGraphExec_t on_host =
      instantiate(capture(stream, [&] { check(cudaLaunchHostFunc(stream, tally, nullptr)); }));
  for (int i = 0; i < 3; ++i) check(cudaGraphLaunch(on_host, stream));

  cudaGraph_t graph =
      capture(stream, [&] { between<<<9, probe_threads, 0, stream>>>(arrays.from, arrays.to); });
  cudaGraphExec_t switched_off = instantiate(graph);
  cudaGraphNode_t node = nullptr;
  std::size_t nodes = 1;
  check(cudaGraphGetNodes(graph, &node, &nodes));
  check(cudaGraphNodeSetEnabled(switched_off, node, 0));
  check(cudaGraphLaunch(switched_off, stream));

  synchronize();
  require(calls == 3);
  launch_after(arrays);
}
