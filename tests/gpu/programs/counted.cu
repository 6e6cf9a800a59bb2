// Kernels whose counters are known.

#include <cooperative_groups.h>

#include <vector>

#include "tests/gpu/programs/scenario.cuh"

constexpr int blocks = 1024;
constexpr int threads = 256;
constexpr int size = blocks * threads;

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ float either_loop(int mask, int rounds) {
  float x = place();
  if (threadIdx.x & mask) {
#pragma unroll 1
    for (int k = 0; k < rounds; ++k) x = x * 1.5f + 1;
  } else {
#pragma unroll 1
    for (int k = 0; k < rounds; ++k) x = __sinf(x) - k;
  }
  return x;
}

__device__ float through_shared(int stride) {
  __shared__ volatile float cells[threads * 32];
  cells[threadIdx.x * stride] = place();
  __syncthreads();
  return cells[threadIdx.x * stride];
}

__constant__ float constants[32];

extern "C" {
__global__ void copy_float(const float* a, float* b) { b[place()] = a[place()]; }
__global__ void copy_float4(const float4* a, float4* b) { b[place()] = a[place()]; }
__global__ void copy_char(const char* a, char* b) { b[place()] = a[place()]; }
__global__ void load_strided(const float* a, float* b) { b[place()] = a[32 * place()]; }
__global__ void store_strided(const float* a, float* b) { b[32 * place()] = a[place()]; }
__global__ void load_shifted(const float* a, float* b) { b[place()] = a[place() + 1]; }
__global__ void load_uniform(const float* a, float* b) { b[place()] = a[blockIdx.x]; }
__global__ void branch_by_lane(float* b, int rounds) { b[place()] = either_loop(1, rounds); }
__global__ void branch_by_warp(float* b, int rounds) { b[place()] = either_loop(32, rounds); }
__global__ void shared_conflicts(float* b) { b[place()] = through_shared(32); }
__global__ void shared_clean(float* b) { b[place()] = through_shared(1); }
__global__ void constant_by_lane(float* b) { b[place()] = constants[threadIdx.x & 31]; }
__global__ void atomics(float* b) { atomicAdd(b + 32 * place(), 1); }
__global__ void swaps(int* b) { b[size + place()] = atomicCAS(b + place(), 0, 1); }

__global__ void local_array(float* b, int index) {
  float cells[64];
#pragma unroll 1
  for (int k = 0; k < 64; ++k) cells[k] = k * place();
  b[place()] = cells[index];
}

/// As many registers as 1,024 threads can have, so instrumentation has none to spare.
__global__ void __launch_bounds__(1024) all_registers(const float* a, float* b, int rounds) {
  float x[56];
#pragma unroll
  for (int k = 0; k < 56; ++k) x[k] = a[place() + 32 * k];
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < 56; ++k) x[k] = x[k] * x[(k + 1) % 56] + round;
  }
#pragma unroll
  for (int k = 0; k < 56; ++k) b[place() + 32 * k] = x[k];
}

__global__ void whole_grid(const float* a, float* b) {
  b[place()] = a[place()];
  cooperative_groups::this_grid().sync();
  b[place()] += 1;
}
}

SCENARIO(table) {
  float* a = device_array<float>(32 * size);
  float* b = device_array<float>(32 * size);
  copy_float<<<blocks, threads>>>(a, b);
  copy_float4<<<blocks, threads>>>(reinterpret_cast<float4*>(a), reinterpret_cast<float4*>(b));
  copy_char<<<blocks, threads>>>(reinterpret_cast<char*>(a), reinterpret_cast<char*>(b));
  load_strided<<<blocks, threads>>>(a, b);
  empty<<<1, 32>>>();
  store_strided<<<blocks, threads>>>(a, b);
  load_shifted<<<blocks, threads>>>(a, b);
  load_uniform<<<blocks, threads>>>(a, b);
  branch_by_lane<<<blocks, threads>>>(b, 10);
  branch_by_warp<<<blocks, threads>>>(b, 10);
  shared_conflicts<<<blocks, threads>>>(b);
  shared_clean<<<blocks, threads>>>(b);
  constant_by_lane<<<blocks, threads>>>(b);
  local_array<<<blocks, threads>>>(b, 7);
  atomics<<<blocks, threads>>>(b);
  synchronize();
}

SCENARIO(compare_and_swap) {
  int* b = device_array<int>(2 * size);
  swaps<<<blocks, threads>>>(b);
  atomics<<<blocks / 32, threads>>>(reinterpret_cast<float*>(b));
  synchronize();
}

SCENARIO(strided) {
  float* a = device_array<float>(32 * size);
  for (long i = 0; i < number; ++i) {
    load_strided<<<blocks, threads>>>(a, a);
    if (i == number / 2) report_memory("halfway");
  }
  synchronize();
  report_memory("end");
}

SCENARIO(reset) {
  for (long context = 0; context < number; ++context) {
    float* a = device_array<float>((32 + 8 * context) * size);
    load_strided<<<blocks, threads>>>(a, a);
    constant_by_lane<<<blocks, threads>>>(a);
    empty<<<1, 1>>>();
    synchronize();
    check(cudaDeviceReset());
  }
}

// Loads, runs and unloads libraries whose one kernel stores 1 to 4 times, with another launch before each
// unload.
SCENARIO(reload) {
  float* a = device_array<float>(1024);
  for (long round = 0; round < number; ++round) {
    std::string code =
        ".version 7.0\n.target sm_75\n.address_size 64\n"
        ".visible .entry stores(.param .u64 to) { .reg .u64 p; ld.param.u64 p, [to];";
    for (long i = 0; i <= round % 4; ++i) code += " st.global.u32 [p+" + std::to_string(128 * i) + "], 1;";
    code += " ret; }";
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryLoadData(&library, code.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, library, "stores"));
    void* arguments[] = {&a};
    check(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments));
    empty<<<1, 1>>>();
    synchronize();
    check(cudaLibraryUnload(library));
  }
}

// Every launch is from another module, which the driver loads only then.
SCENARIO(lazy_modules) {
  float* a = device_array<float>(1);
  const char* code =
      ".version 7.0\n.target sm_75\n.address_size 64\n"
      ".visible .entry store(.param .u64 to) { .reg .u64 p; ld.param.u64 p, [to]; st.global.u32 [p], 1; ret; "
      "}";
  std::vector<cudaKernel_t> kernels(number);
  for (cudaKernel_t& kernel : kernels) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, library, "store"));
  }
  void* arguments[] = {&a};
  for (cudaKernel_t kernel : kernels)
    check(cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, arguments));
  synchronize();
}

// Launches that only just fit the GPU.
SCENARIO(at_the_limits) {
  float* a = device_array<float>(32 * size);
  all_registers<<<4, 1024>>>(a, a + size, 3);
  synchronize();
  int per_multiprocessor = 0;
  int multiprocessors = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, whole_grid, threads, 0));
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  void* arguments[] = {&a, &a};
  check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(whole_grid), per_multiprocessor * multiprocessors,
                                    threads, arguments));
  synchronize();
}

// Prints what the occupancy API says of each launch.
SCENARIO(occupancy) {
  float* a = device_array<float>(32 * size);
  int most_threads = 0;
  check(cudaDeviceGetAttribute(&most_threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
  const auto launch = [&](auto kernel, int block, int shared, auto... arguments) {
    int resident = 0;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, block, shared));
    std::printf("%.3f\n", resident * ((block + 31) / 32) * 32.0 / most_threads);
    kernel<<<2, block, shared>>>(arguments...);
  };
  for (const int block : {1, 33, 96, 256, 700, 1024}) {
    for (const int shared : {0, 10'000, 60'000}) {
      launch(copy_float, block, shared, a, a);
      launch(all_registers, block, shared, a, a + size, 1);
    }
  }
  launch(shared_clean, threads, 0, a);
  check(cudaFuncSetAttribute(shared_clean, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
  launch(shared_clean, threads, 0, a);
  check(cudaFuncSetCacheConfig(shared_conflicts, cudaFuncCachePreferL1));
  launch(shared_conflicts, threads, 0, a);
  synchronize();
}

SCENARIO(illegal_address) {
  empty<<<1, 1>>>();
  copy_float<<<1, 32>>>(nullptr, nullptr);
  say(cudaGetErrorName(cudaDeviceSynchronize()));
}
