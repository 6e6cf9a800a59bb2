#include "tests/gpu/programs/probe.cuh"

extern "C" {
__global__ void before(const float* from, float* to) { probe(from, to); }
__global__ void between(const float* from, float* to) { probe(from, to); }
__global__ void after(const float* from, float* to) { probe(from, to); }
}

void launch_before(const ProbeArrays& arrays) {
  before<<<3, probe_threads>>>(arrays.from, arrays.to);
  synchronize();
}

void launch_after(const ProbeArrays& arrays) {
  after<<<5, probe_threads>>>(arrays.from, arrays.to);
  after<<<6, probe_threads>>>(arrays.from, arrays.to);
  synchronize();
  require(read_back(arrays.to + 6 * probe_threads - 1) == 1);
}
