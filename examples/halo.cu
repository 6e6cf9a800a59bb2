// An MPI halo exchange: heat spreads along the columns of a plate. Each rank holds a band of rows, and before
// every step swaps its edge rows with its neighbours, through the host. Ranks may share a GPU.
//
//   mpirun -np 4 halo [--fixed] [--steps N]
//
// As it stands, neighbouring threads take the cells of a column, which lie a whole row apart in memory. With
// --fixed they take those of a row. Profile both with coalescing.cfg.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "examples/example.cuh"

constexpr int columns = 4096;
constexpr int band_rows = 4096;
constexpr int stored_rows = band_rows + 2;  // A halo row above the band, and one below.

__global__ void diffuse(const float* in, float* out, bool along_rows) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned row = 1 + (along_rows ? thread / columns : thread % band_rows);
  const unsigned column = along_rows ? thread % columns : thread / band_rows;
  const unsigned cell = row * columns + column;
  const float sum = in[cell - columns] + 2.0f * in[cell] + in[cell + columns];
  out[cell] = 0.25f * sum;
}

/// The plate is a ring of bands that starts with a sine wave, so its state at any step is known.
struct Plate {
  int rank = 0;
  int ranks = 1;

  std::vector<float> band_after(int steps) const {
    const double all_rows = static_cast<double>(ranks) * band_rows;
    const double radians_per_row = 2 * M_PI * (all_rows / 32 + 1) / all_rows;
    const double decay = std::pow(std::cos(radians_per_row / 2), 2 * steps);
    std::vector<float> band(stored_rows * columns);
    for (int row = 1; row <= band_rows; ++row) {
      const double heat = decay * std::sin(radians_per_row * (rank * band_rows + row));
      for (int column = 0; column < columns; ++column) {
        band[row * columns + column] = static_cast<float>(heat * (1 + column % 4));
      }
    }
    return band;
  }

  void exchange_halos(float* band) const {
    const int above = (rank + ranks - 1) % ranks;
    const int below = (rank + 1) % ranks;
    pass_row(band + columns, above, band + (band_rows + 1) * columns, below);
    pass_row(band + band_rows * columns, below, band, above);
  }

  static void pass_row(const float* edge, int to, float* halo, int from) {
    std::vector<float> row(columns);
    check(cudaMemcpy(row.data(), edge, columns * sizeof(float), cudaMemcpyDeviceToHost));
    MPI_Sendrecv_replace(row.data(), columns, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(cudaMemcpy(halo, row.data(), columns * sizeof(float), cudaMemcpyHostToDevice));
  }
};

static void choose_device() {
  MPI_Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank_on_node = 0;
  MPI_Comm_rank(node, &rank_on_node);
  MPI_Comm_free(&node);
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  check(cudaSetDevice(rank_on_node % devices));
}

static bool simulates_right(const Plate& plate, int steps, bool fixed) {
  const DeviceArray<float> first(plate.band_after(0));
  const DeviceArray<float> second(stored_rows * columns);
  const DeviceArray<float>* now = &first;
  const DeviceArray<float>* next = &second;
  for (int step = 0; step < steps; ++step) {
    plate.exchange_halos(now->data());
    diffuse<<<band_rows * columns / block_size, block_size>>>(now->data(), next->data(), fixed);
    std::swap(now, next);
  }

  const std::vector<float> result = now->to_host();
  const std::vector<float> expected = plate.band_after(steps);
  return std::equal(result.begin() + columns, result.end() - columns, expected.begin() + columns,
                    [](float a, float b) { return std::abs(a - b) < 1e-3f; });
}

int main(int argc, char** argv) {
  bool fixed = false;
  int steps = 8;
  for (int i = 1; i < argc; ++i) {
    const std::string_view argument = argv[i];
    if (argument == "--fixed") {
      fixed = true;
    } else if (argument == "--steps" && i + 1 < argc && std::atoi(argv[i + 1]) > 0) {
      steps = std::atoi(argv[++i]);
    } else {
      std::fprintf(stderr, "usage: %s [--fixed] [--steps N]\n", argv[0]);
      return 2;
    }
  }

  MPI_Init(&argc, &argv);
  Plate plate;
  MPI_Comm_rank(MPI_COMM_WORLD, &plate.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &plate.ranks);
  choose_device();
  int right = simulates_right(plate, steps, fixed);
  MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
  if (plate.rank == 0) {
    std::printf("%d steps on %d ranks: the result is %s\n", steps, plate.ranks, right ? "right" : "WRONG");
  }
  MPI_Finalize();
  return right ? 0 : 1;
}
