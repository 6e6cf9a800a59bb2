#!/usr/bin/env bash
# Builds cuprofile and profiles a four-rank MPI job with it. Without a GPU it shows a recorded run.
# Arguments go to CMake.
set -euo pipefail
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/setup.sh"

heading() { printf '\n== %s\n' "$*"; }

show_logs() {
  cd "$1"
  heading "$2: one log for each rank, with its notes"
  ls -1 app.profile.rank*
  heading "$2: the first rows of app.profile.rank0.csv"
  head -n 13 app.profile.rank0.csv
  heading "$2: cuprofile report, with each kernel's load efficiency"
  "$build_dir/bin/cuprofile" report app.profile.rank[0-9].csv
}

show_bounds() {
  heading "$2: what bounds each kernel of a graph, from the config overview"
  "$build_dir/bin/cuprofile" report "$1/bounds"
  heading "$2: where their warps wait, from the config line stalls"
  "$build_dir/bin/cuprofile" report "$1/bounds_stalls"
}

show_recorded() {
  heading "$1, so nothing was profiled here."
  echo "What follows was RECORDED on another machine: examples/recorded/README.md has the command and the hardware."
  show_logs "$source_dir/examples/recorded/halo" "Recorded"
  show_bounds "$source_dir/examples/recorded" "Recorded"
}

profile_job() {
  local logs=${CUPROFILE_DEMO_DIR:-$source_dir/demo}
  mkdir -p "$logs"
  cd "$logs"
  allow_small_machines
  heading "Profiling four ranks, in $logs"
  (
    unset "${!COMPUTE_PROFILE@}" CUPROFILE_OPTIONS
    PS4='$ '
    set -x
    export CUDA_INJECTION64_PATH=$build_dir/lib/libcuprofile.so
    export CUDA_PROFILE=1 CUDA_PROFILE_CSV=1 CUDA_PROFILE_LOG=app.profile.csv
    export CUDA_PROFILE_CONFIG=$build_dir/share/cuprofile/configs/coalescing.cfg
    mpirun -np 4 "$build_dir/examples/halo"
  )
  show_logs "$logs" "This run"
  heading "Sampling a graph, in $logs"
  "$build_dir/bin/cuprofile" run -c overview -o bounds/ "$build_dir/examples/bounds"
  "$build_dir/bin/cuprofile" run --stalls -o bounds_stalls/ "$build_dir/examples/bounds"
  show_bounds "$logs" "This run"
}

has_gpu() {
  [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]] || [ -e /dev/nvhost-gpu ] || [ -e /dev/nvgpu ] # The last two: Jetson.
}

# shellcheck disable=SC2119
install_what_is_lacking
# A first build leaves the tests out, so that it needs no doctest; test.sh switches them on.
[ -f "$build_dir/CMakeCache.txt" ] || set -- -DCUPROFILE_TESTS=OFF "$@"
configure "$@"
build cuprofile cuprofile_shim

if ! has_gpu; then
  show_recorded "There is no GPU on this machine"
  exit
fi
build cuprofile_examples
if [ ! -x "$build_dir/examples/halo" ] || ! command -v mpirun >/dev/null; then
  show_recorded "There is a GPU, but the MPI example needs nvcc and MPI"
  exit
fi
profile_job
