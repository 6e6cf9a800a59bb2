#!/usr/bin/env bash
# The main job, with an install: four MPI ranks on one GPU, each with a log that has the coalescing counters.
# try_install.sh puts the job's program beside this file.
#
#   main_job.sh PREFIX fake|real
set -euo pipefail
prefix=$1
here=$(dirname "$0")

if [ "$2" = real ]; then
  job=("$here/halo")
else
  job=("$here/fake_mpi_app" 'launch strided n=8')
  export LD_LIBRARY_PATH=$here
fi

# shellcheck source=scripts/cuprofile-env.sh
. "$prefix/bin/cuprofile-env.sh"
echo "As $(id -un), with $(type -P cuprofile)"
cuprofile doctor

export CUDA_PROFILE=1 CUDA_PROFILE_CSV=1 CUDA_PROFILE_LOG=app.profile.csv
export CUDA_PROFILE_CONFIG=$prefix/share/cuprofile/configs/coalescing.cfg
cuprofile-launch mpirun -np 4 "${job[@]}"

# Both programs launch eight times, and each launch wastes sectors.
for log in app.profile.rank{0..3}.csv; do
  awk -F, '$1 == "method" { for (i = 1; i <= NF; ++i) if ($i == "gld_incoherent") column = i; next }
    column && $column > 0 { ++counted }
    END { print FILENAME ": " counted + 0 " launches with uncoalesced loads"; exit counted != 8 }' "$log"
done
cuprofile report .
