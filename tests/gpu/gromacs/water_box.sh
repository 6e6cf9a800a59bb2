#!/usr/bin/env bash
# Writes water.tpr into the current directory: GROMACS's input for 27,000 molecules of water. Needs no GPU.
set -euo pipefail

cat >water.top <<'TEXT'
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
Water
[ molecules ]
TEXT

cat >water.mdp <<'TEXT'
dt = 0.002
coulombtype = PME
constraints = h-bonds
nstlist = 100
nstlog = 100
gen-vel = yes
gen-temp = 300
gen-seed = 1
TEXT

# Five times the side of spc216.gro, so that its copies fit without gaps and need no minimization.
gmx -quiet solvate -cs spc216.gro -box 9.3103 -o water.gro -p water.top
gmx -quiet grompp -f water.mdp -c water.gro -p water.top -o water.tpr
