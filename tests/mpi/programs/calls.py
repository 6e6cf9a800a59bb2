"""calls.c with mpi4py. The argument is the path of libfake_script.so."""

import ctypes
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
total, got, status = array("i", [10 + world.rank]), array("i", [0]), MPI.Status()
ctypes.CDLL(sys.argv[1]).fake_run(b"launch relax")

world.Barrier()
world.Sendrecv(total, 1 - world.rank, 7, got, 1 - world.rank, 7, status)
for _ in range(3):
    world.Allreduce(MPI.IN_PLACE, total)
if world.rank == 0:
    print(got[0], status.tag, total[0])
