#include <mpi.h>

#include <string>

#include "tests/fake/app/script.hpp"

/// Each argument is a script, `barrier`, or `abort`: rank 1 calls MPI_Abort with 7, and the others wait.
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument == "abort" && rank == 1) MPI_Abort(MPI_COMM_WORLD, 7);
    if (argument == "abort" || argument == "barrier") {
      MPI_Barrier(MPI_COMM_WORLD);
    } else {
      fake_run(argv[i]);
    }
  }
  MPI_Finalize();
}
