! calls.c in Fortran. BINDING is 1 for mpif.h, 2 for the module mpi, and 3 for mpi_f08.
program calls
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
#if BINDING == 2
  use mpi
#elif BINDING == 3
  use mpi_f08
#endif
  implicit none
#if BINDING == 1
  include 'mpif.h'
#endif
  interface
    subroutine fake_run(script) bind(c)
      import :: c_char
      character(kind=c_char) :: script(*)
    end subroutine
  end interface
#if BINDING == 3
  type(MPI_Status) :: status
#define TAG status%MPI_TAG
#else
  integer :: status(MPI_STATUS_SIZE)
#define TAG status(MPI_TAG)
#endif
  integer :: rank, own, got, total, error, i

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  own = 10 + rank
  call fake_run('launch relax' // c_null_char)

  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Sendrecv(own, 1, MPI_INTEGER, 1 - rank, 7, got, 1, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, status, error)
  total = own
  do i = 1, 3
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  if (rank == 0) print '(i0, 1x, i0, 1x, i0)', got, TAG, total
  call MPI_Finalize(error)
end program
