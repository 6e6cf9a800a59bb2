// A late rank: all meet after each step. Profile it with timeline.cfg and mpitrace, and look at the ranks.
//
//   mpirun -np 2 late_rank bad|good
//
// bad   The last rank alone writes the step's output, and the others wait for it.
// good  Each rank writes its share.
#include <mpi.h>

#include <chrono>
#include <thread>

#include "examples/work.cuh"

constexpr int steps = 30;
constexpr std::chrono::milliseconds whole_output(20);

static bool run_steps(bool shares_output) {
  int rank = 0;
  int ranks = 1;
  int gpus = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank % gpus));
  const Worker worker;
  for (int step = 0; step < steps; ++step) {
    worker.launch(1);
    check(cudaDeviceSynchronize());
    if (shares_output || rank == ranks - 1)
      std::this_thread::sleep_for(whole_output / (shares_output ? ranks : 1));
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return worker.runs() == steps;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = run_variants(
      argc, argv, [] { return run_steps(false); }, [] { return run_steps(true); });
  MPI_Finalize();
  return status;
}
