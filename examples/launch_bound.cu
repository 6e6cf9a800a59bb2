// Bound by launches: each step is 200 tiny kernels. Profile it with timeline.cfg and look at the idle time.
//
// bad   A launch for each addition. The GPU finishes one long before the host has issued the next.
// good  One launch for each step, which does all 200 in a loop.
#include "examples/example.cuh"

constexpr int steps = 200;
constexpr int additions = 200;

__global__ void add_ones(int* counts, int times) {
  int count = counts[threadIdx.x];
  for (int i = 0; i < times; ++i) ++count;
  counts[threadIdx.x] = count;
}

static bool counts_right(int additions_per_launch) {
  const DeviceArray<int> counts(std::vector<int>(block_size, 0));
  for (int done = 0; done < steps * additions; done += additions_per_launch)
    add_ones<<<1, block_size>>>(counts.data(), additions_per_launch);
  return counts.to_host() == std::vector<int>(block_size, steps * additions);
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, [] { return counts_right(1); }, [] { return counts_right(additions); });
}
