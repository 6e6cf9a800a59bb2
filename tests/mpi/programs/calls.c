/* For two ranks. Like the other programs here, it makes one barrier, one exchange and three sums on the fake GPU's
 * host, and prints what they gave. Its arguments are scripts for the fake GPU: one before, and one after. */
#include <mpi.h>
#include <stdio.h>

void fake_run(const char* script);

/* As a program does that is built for MPIs with and without it. */
#if MPI_VERSION < 4
int MPI_Allreduce_c(const void*, void*, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm) __attribute__((weak));
#endif

int main(int argc, char** argv) {
  int rank = 0, got = 0, sum = 0;
  MPI_Status status;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int own = 10 + rank;
  fake_run(argv[1]);

  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Sendrecv(&own, 1, MPI_INT, 1 - rank, 7, &got, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &status);
  if (argc > 2) fake_run(argv[2]);
  MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (&MPI_Allreduce_c) {
    MPI_Allreduce_c(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  } else {
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%d %d %d\n", got, status.MPI_TAG, sum);
  return MPI_Finalize();
}
