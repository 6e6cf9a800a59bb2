// Divergence: odd and even items take different paths. Profile it with divergence.cfg and look at
// divergent_branch. The two kernels are the same code, and only the order of their input differs.
//
// bad   The two kinds alternate, so every warp splits and runs both paths, one after the other.
// good  The items are sorted by kind, so every warp takes one path.
#include <algorithm>
#include <numeric>

#include "examples/example.cuh"

constexpr int item_count = 1 << 20;

// Few enough to unroll: loop branches, which never diverge, would hide the one that does.
constexpr int rounds = 64;

__host__ __device__ inline unsigned scramble(unsigned item) {
  if (item % 2 == 1) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) item = (item ^ (item >> 7)) * 2654435761u;
  } else {
#pragma unroll
    for (int round = 0; round < rounds; ++round) item = (item * item + 12345u) ^ (item >> 3);
  }
  return item;
}

__global__ void scramble_mixed(unsigned* items) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  items[i] = scramble(items[i]);
}

__global__ void scramble_sorted(unsigned* items) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  items[i] = scramble(items[i]);
}

static std::vector<unsigned> alternating_items() {
  std::vector<unsigned> items(item_count);
  std::iota(items.begin(), items.end(), 0u);
  return items;
}

static bool scrambles_right(void (*kernel)(unsigned*), std::vector<unsigned> items) {
  const DeviceArray<unsigned> on_device(items);
  kernel<<<item_count / block_size, block_size>>>(on_device.data());
  for (unsigned& item : items) item = scramble(item);
  return on_device.to_host() == items;
}

static bool mixed() { return scrambles_right(scramble_mixed, alternating_items()); }

static bool sorted() {
  std::vector<unsigned> items = alternating_items();
  std::stable_partition(items.begin(), items.end(), [](unsigned item) { return item % 2 == 1; });
  return scrambles_right(scramble_sorted, items);
}

int main(int argc, char** argv) { return run_variants(argc, argv, mixed, sorted); }
