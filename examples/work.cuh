// For the examples about timing: work that takes about as long on any GPU.
#pragma once

#include "examples/example.cuh"

/// Stands for a real kernel. It keeps the GPU for this many clock cycles, and counts that it ran.
__global__ void work(int* runs, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  ++*runs;
}

/// About a millisecond.
inline constexpr long long unit_of_work = 1'500'000;

class Worker {
 public:
  void launch(int units) const { work<<<1, 1>>>(runs_.data(), units * unit_of_work); }
  int runs() const { return runs_.to_host()[0]; }

 private:
  DeviceArray<int> runs_{std::vector<int>{0}};
};
