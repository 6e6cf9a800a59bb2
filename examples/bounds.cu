// Four kernels, each held back by something else, replayed as a graph. Profile it with overview.cfg to see
// what bounds each, and with the config line `stalls` to see where its warps wait.
//
// stream_through  Memory: it moves 512 MiB and hardly computes.
// iterate         Compute: arithmetic on registers.
// chase           Latency: each load needs the one before it, and there are too few warps to fill the wait.
// iterate_in_few  Size: the arithmetic again, in 8 blocks, which leave most of the GPU idle.
#include "examples/example.cuh"

constexpr unsigned element_count = 1 << 26;
constexpr int replays = 300;

__global__ void stream_through(const uint4* from, uint4* to) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

__device__ __forceinline__ float settle(int rounds) {
  float a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 16
  for (int round = 0; round < rounds; ++round) {
    a = 0.5f * a + 1, b = 0.5f * b + 1, c = 0.5f * c + 1, d = 0.5f * d + 1;
  }
  return a + b + c + d;
}

__global__ void iterate(float* results, int rounds) {
  results[blockIdx.x * blockDim.x + threadIdx.x] = settle(rounds);
}

__global__ void iterate_in_few(float* results, int rounds) {
  results[blockIdx.x * blockDim.x + threadIdx.x] = settle(rounds);
}

__global__ void chase(const unsigned* next, unsigned* ends, int steps) {
  unsigned at = blockIdx.x * 65537;
  for (int step = 0; step < steps; ++step) at = next[at];
  ends[blockIdx.x] = at;
}

static unsigned successor(unsigned at) { return (1664525 * at + 1013904223) % element_count; }

int main() {
  constexpr int many_blocks = 4096, chasing_blocks = 512, steps = 700;
  std::vector<unsigned> successors(element_count);
  for (unsigned i = 0; i < element_count; ++i) successors[i] = successor(i);
  const DeviceArray<unsigned> next(successors), copy(element_count), ends(chasing_blocks);
  const DeviceArray<float> results(many_blocks * block_size);

  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  stream_through<<<element_count / 4 / block_size, block_size, 0, stream>>>(
      reinterpret_cast<const uint4*>(next.data()), reinterpret_cast<uint4*>(copy.data()));
  iterate<<<many_blocks, block_size, 0, stream>>>(results.data(), 2000);
  chase<<<chasing_blocks, 32, 0, stream>>>(copy.data(), ends.data(), steps);
  iterate_in_few<<<8, block_size, 0, stream>>>(results.data(), 50000);
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t step = nullptr;
  check(cudaGraphInstantiate(&step, graph));
  for (int replay = 0; replay < replays; ++replay) check(cudaGraphLaunch(step, stream));

  unsigned expected = 0;
  for (int i = 0; i < steps; ++i) expected = successor(expected);
  const bool right = ends.to_host()[0] == expected && results.to_host()[0] == 8;
  std::printf("the result is %s\n", right ? "right" : "WRONG");
  return right ? 0 : 1;
}
