#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

// A program made of scenarios: `PROGRAM NAME [NUMBER]` runs one.

using Scenario = void (*)(long number);

inline std::map<std::string, Scenario>& scenarios() {
  static std::map<std::string, Scenario> all;
  return all;
}

#define SCENARIO(name)                                                          \
  static void run_##name(long number);                                          \
  static const bool has_##name = scenarios().emplace(#name, run_##name).second; \
  static void run_##name([[maybe_unused]] long number)

inline void check(cudaError_t result, int line = __builtin_LINE()) {
  if (result == cudaSuccess) return;
  std::printf("line %d: %s\n", line, cudaGetErrorName(result));
  std::exit(1);
}

inline void require(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::printf("line %d: a wrong result\n", line);
  std::exit(1);
}

inline void synchronize(int line = __builtin_LINE()) {
  check(cudaGetLastError(), line);
  check(cudaDeviceSynchronize(), line);
}

template <class Value>
Value read_back(const Value* on_device) {
  Value value{};
  check(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost));
  return value;
}

template <class Value>
Value* device_array(std::size_t count) {
  Value* array = nullptr;
  check(cudaMalloc(&array, count * sizeof(Value)));
  return array;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

/// Loading a kernel lazily can wait for running ones, so scenarios with waiting kernels load theirs first.
template <class Kernel>
void load(Kernel kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
}

inline void say(const char* word) {
  std::puts(word);
  std::fflush(stdout);
}

/// Prints "NAME HOST_KIB DEVICE_KIB", the memory in use.
void report_memory(const char* name);

__device__ __forceinline__ long gpu_nanoseconds() {
  long nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

extern "C" __global__ void empty();
extern "C" __global__ void spin(long microseconds);
