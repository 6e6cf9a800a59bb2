#!/usr/bin/env bash
# Simulates with all that can be on the GPU. Prints the potential energy of every hundredth step, as "energy
# KJ_PER_MOL", and the time of a step after the first fifth, as "result MICROSECONDS".
# An endless run prints "step N" as it goes.
#
#   mdrun.sh one|threads|mpi TPR STEPS|endless        one rank, four of thread-MPI, or four under mpirun
set -euo pipefail

case $1 in
  one) mdrun=(gmx mdrun -ntmpi 1) ;;
  threads) mdrun=(gmx mdrun -ntmpi 4 -npme 1) ;;
  mpi) mdrun=(mpirun -np 4 --bind-to none gmx_mpi mdrun -npme 1) ;;
  *) echo "usage: $0 one|threads|mpi TPR STEPS|endless" >&2 && exit 2 ;;
esac

# Tuning and load balancing follow the clock, and would make runs differ.
mdrun+=(-quiet -s "$2" -nb gpu -pme gpu -update gpu -nstlist 100 -ntomp 2 -pin off -notunepme -dlb no -noconfout -nobackup)
[ "$3" != endless ] || exec "${mdrun[@]}" -nsteps -1 -v -stepout 100
"${mdrun[@]}" -nsteps "$3" -resetstep $(($3 / 5)) >&2

# Energies stand below their names, in columns of 15 characters.
awk '/A V E R A G E S/ { averages = 1 }
  column { print "energy", substr($0, column, 15); column = 0 }
  !averages && /      Potential/ { column = index($0, "      Potential") }
  $1 == "Performance:" { print "result", 1000 * $4 }' md.log
