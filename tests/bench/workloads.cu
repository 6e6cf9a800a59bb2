// What gpu_bench measures. Each scenario prints "result NUMBER".

#include <chrono>
#include <thread>
#include <vector>

#include "tests/gpu/programs/scenario.cuh"

constexpr int tile = 32;

extern "C" __global__ void copy(const float4* from, float4* to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

extern "C" __global__ void multiply(const float* a, const float* b, float* c, int side) {
  __shared__ float a_tile[tile][tile];
  __shared__ float b_tile[tile][tile];
  const int row = blockIdx.y * tile + threadIdx.y;
  const int column = blockIdx.x * tile + threadIdx.x;
  float sum = 0;
  for (int start = 0; start < side; start += tile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * side + start + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * side + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

template <class Work>
static double microseconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

/// Microseconds for each of `rounds`, until the GPU is done.
template <class Round>
static void time_rounds(long rounds, long warm_up, Round round) {
  for (long i = 0; i < warm_up; ++i) round();
  synchronize();
  const double total = microseconds_of([&] {
    for (long i = 0; i < rounds; ++i) {
      round();
      if (i == rounds / 5 && rounds > 1'000'000) report_memory("early");
    }
    synchronize();
  });
  std::printf("result %f\n", total / static_cast<double>(rounds));
  report_memory("end");
}

struct Arrays {
  static constexpr int copied = (64 << 20) / sizeof(float4);
  static constexpr int side = 2048;

  float4* from = device_array<float4>(copied);
  float4* to = device_array<float4>(copied);

  void launch_copy() const { copy<<<copied / 256, 256>>>(from, to); }
  void launch_product() const {
    const auto* a = reinterpret_cast<const float*>(from);
    multiply<<<dim3(side / tile, side / tile), dim3(tile, tile)>>>(a, a + side * side,
                                                                   reinterpret_cast<float*>(to), side);
  }
};

SCENARIO(empty) {
  time_rounds(number, 3, [] { empty<<<1, 1>>>(); });
}

// Each thread has a stream of its own. The time is for one launch of any of them.
SCENARIO(four_threads) {
  constexpr int count = 4;
  const auto launch_from_each = [](long launches) {
    std::vector<std::thread> threads;
    for (int t = 0; t < count; ++t) {
      threads.emplace_back([launches, stream = new_stream()] {
        for (long i = 0; i < launches; ++i) empty<<<1, 1, 0, stream>>>();
      });
    }
    for (std::thread& thread : threads) thread.join();
    synchronize();
  };
  launch_from_each(3);
  const double total = microseconds_of([&] { launch_from_each(number / count); });
  std::printf("result %f\n", total / static_cast<double>(number));
}

SCENARIO(short_kernels) {
  time_rounds(number, 3, [] { spin<<<1, 1>>>(19); });  // The launch adds the twentieth microsecond.
}

SCENARIO(copy) {
  const Arrays arrays;
  time_rounds(number, 3, [&] { copy<<<Arrays::copied / 64, 64>>>(arrays.from, arrays.to); });
}

// The time is for a graph of a hundred nodes.
SCENARIO(graph) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int node = 0; node < 100; ++node) empty<<<1, 1, 0, stream>>>();
  check(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t ready = nullptr;
  check(cudaGraphInstantiate(&ready, graph));
  time_rounds(number, 3, [&] { check(cudaGraphLaunch(ready, stream)); });
}

SCENARIO(product) {
  const Arrays arrays;
  time_rounds(number, 1, [&] { arrays.launch_product(); });
}

// No warm-up: first launches are part of the cost.
SCENARIO(mix) {
  const Arrays arrays;
  time_rounds(number, 0, [&] {
    empty<<<1, 1>>>();
    arrays.launch_copy();
    arrays.launch_product();
  });
}
