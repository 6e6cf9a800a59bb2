// A shared GPU: more ranks than GPUs. Profile it with timeline.cfg and look at the GPUs.
//
//   mpirun -np 2 shared_gpu bad|good
//
// bad   No rank chooses a GPU, so all get the first, and take turns on it.
// good  Each GPU has one rank. Where there are too few, that rank does the others' share too.
#include <mpi.h>

#include <optional>

#include "examples/work.cuh"

constexpr int steps = 40;

static bool run_steps(bool one_rank_per_gpu) {
  int rank = 0;
  int ranks = 1;
  int gpus = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(cudaGetDeviceCount(&gpus));
  const int working_ranks = one_rank_per_gpu && gpus < ranks ? gpus : ranks;
  std::optional<Worker> worker;
  if (rank < working_ranks) {
    check(cudaSetDevice(one_rank_per_gpu ? rank : 0));
    worker.emplace();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (!worker) return true;
  const int own_steps = steps * ranks / working_ranks;
  for (int step = 0; step < own_steps; ++step) worker->launch(10);
  return worker->runs() == own_steps;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = run_variants(
      argc, argv, [] { return run_steps(false); }, [] { return run_steps(true); });
  MPI_Finalize();
  return status;
}
