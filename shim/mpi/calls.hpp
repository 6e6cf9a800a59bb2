#pragma once

// The MPI functions that can wait. Every MPI has them all since version 3.0, so a program that looks for one
// finds nothing that its MPI lacks. tests/mpi/signatures.cpp holds the numbers to mpi.h.

/// CALL(name, parameters)
#define CUPROFILE_MPI_CALLS(CALL) \
  CALL(Probe, 4)                  \
  CALL(Mprobe, 5)                 \
  CALL(Wait, 2)                   \
  CALL(Waitall, 3)                \
  CALL(Waitany, 4)                \
  CALL(Waitsome, 5)               \
  CALL(Barrier, 1)                \
  CALL(Reduce_scatter, 6)         \
  CALL(Gatherv, 9)                \
  CALL(Scatterv, 9)               \
  CALL(Allgatherv, 8)             \
  CALL(Alltoallv, 9)              \
  CALL(Alltoallw, 9)              \
  CALL(Neighbor_allgatherv, 8)    \
  CALL(Neighbor_alltoallv, 9)     \
  CALL(Neighbor_alltoallw, 9)     \
  CALL(Comm_dup, 2)               \
  CALL(Comm_create, 3)            \
  CALL(Comm_split, 4)             \
  CALL(Comm_split_type, 5)        \
  CALL(Win_fence, 2)              \
  CALL(Win_start, 3)              \
  CALL(Win_complete, 1)           \
  CALL(Win_wait, 1)               \
  CALL(Win_lock, 4)               \
  CALL(Win_unlock, 2)             \
  CALL(Win_lock_all, 2)           \
  CALL(Win_unlock_all, 1)         \
  CALL(Win_flush, 2)              \
  CALL(Win_flush_all, 1)          \
  CALL(Win_flush_local, 2)        \
  CALL(Win_flush_local_all, 1)    \
  CALL(File_open, 5)              \
  CALL(File_close, 1)             \
  CALL(File_sync, 1)

/// CALL(name, parameters, position of the first count, position of the last). MPI 4 gives these a twin,
/// `name_c`, that differs only in those counts having 64 bits.
#define CUPROFILE_MPI_CALLS_WITH_COUNTS(CALL) \
  CALL(Send, 6, 1, 1)                         \
  CALL(Ssend, 6, 1, 1)                        \
  CALL(Bsend, 6, 1, 1)                        \
  CALL(Rsend, 6, 1, 1)                        \
  CALL(Recv, 7, 1, 1)                         \
  CALL(Mrecv, 5, 1, 1)                        \
  CALL(Sendrecv, 12, 1, 6)                    \
  CALL(Sendrecv_replace, 9, 1, 1)             \
  CALL(Bcast, 5, 1, 1)                        \
  CALL(Reduce, 7, 2, 2)                       \
  CALL(Allreduce, 6, 2, 2)                    \
  CALL(Reduce_scatter_block, 6, 2, 2)         \
  CALL(Scan, 6, 2, 2)                         \
  CALL(Exscan, 6, 2, 2)                       \
  CALL(Gather, 8, 1, 4)                       \
  CALL(Scatter, 8, 1, 4)                      \
  CALL(Allgather, 7, 1, 4)                    \
  CALL(Alltoall, 7, 1, 4)                     \
  CALL(Neighbor_allgather, 7, 1, 4)           \
  CALL(Neighbor_alltoall, 7, 1, 4)            \
  CALL(File_read, 5, 2, 2)                    \
  CALL(File_write, 5, 2, 2)                   \
  CALL(File_read_all, 5, 2, 2)                \
  CALL(File_write_all, 5, 2, 2)               \
  CALL(File_read_at, 6, 3, 3)                 \
  CALL(File_write_at, 6, 3, 3)                \
  CALL(File_read_at_all, 6, 3, 3)             \
  CALL(File_write_at_all, 6, 3, 3)
