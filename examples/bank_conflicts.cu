// Bank conflicts: transpose a matrix through a tile in shared memory. Profile it with shared_memory.cfg and
// look at the serialize counters.
//
// bad   The tile is 32 floats wide, so a whole column lies in one bank, and reading it takes 32 passes.
// good  One float of padding a row spreads a column over all 32 banks.
#include <numeric>

#include "examples/example.cuh"

constexpr int side = 2048;
constexpr int tile_side = 32;
constexpr int block_rows = block_size / tile_side;

template <int padding>
__device__ void transpose_tile(const float* in, float* out) {
  __shared__ float tile[tile_side][tile_side + padding];
  const unsigned left = blockIdx.x * tile_side;
  const unsigned top = blockIdx.y * tile_side;
  for (int step = 0; step < tile_side; step += block_rows) {
    const unsigned row = threadIdx.y + step;
    tile[row][threadIdx.x] = in[(top + row) * side + left + threadIdx.x];
  }
  __syncthreads();
  for (int step = 0; step < tile_side; step += block_rows) {
    const unsigned column = threadIdx.y + step;
    const float value = tile[threadIdx.x][column];
    out[(left + column) * side + top + threadIdx.x] = value;
  }
}

__global__ void transpose_conflicting(const float* in, float* out) { transpose_tile<0>(in, out); }

__global__ void transpose_padded(const float* in, float* out) { transpose_tile<1>(in, out); }

static bool transposes_right(void (*kernel)(const float*, float*)) {
  std::vector<float> matrix(side * side);
  std::iota(matrix.begin(), matrix.end(), 0.0f);
  const DeviceArray<float> in(matrix);
  const DeviceArray<float> out(matrix.size());
  kernel<<<dim3(side / tile_side, side / tile_side), dim3(tile_side, block_rows)>>>(in.data(), out.data());

  std::vector<float> expected(matrix.size());
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) expected[column * side + row] = matrix[row * side + column];
  }
  return out.to_host() == expected;
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, [] { return transposes_right(transpose_conflicting); },
      [] { return transposes_right(transpose_padded); });
}
