// A kernel that launches another. It is a program of its own, as it brings in the device runtime.

#include "tests/gpu/programs/probe.cuh"

extern "C" {
__global__ void child(const float* from, float* to) { probe(from, to); }
__global__ void parent(const float* from, float* to) {
  if (threadIdx.x == 0) child<<<100, probe_threads>>>(from, to);
}
}

// With the number 1, the host launches the child first, so that it is already instrumented.
SCENARIO(device_launch) {
  const ProbeArrays arrays;
  if (number == 1) child<<<1, probe_threads>>>(arrays.from, arrays.to);
  parent<<<1, 32>>>(arrays.from, arrays.to);
  synchronize();
  require(read_back(arrays.to + 100 * probe_threads - 1) == 1);
  launch_after(arrays);
}
