#!/usr/bin/env bash
# Records the examples' logs, on a machine with a GPU.
#
#   examples/record.sh BUILD examples/recorded
#   examples/record.sh PREFIX examples/recorded BUILD/examples      with an installed shim
set -euo pipefail
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/../scripts/setup.sh"

if [ $# -lt 2 ] || [ $# -gt 3 ]; then
  echo "usage: $0 BUILD|PREFIX OUTPUT [EXAMPLES]" >&2
  exit 2
fi
prefix=$(realpath "$1")
output=$(realpath -m "$2")
programs=$(realpath "${3:-$prefix/examples}")

# Work among links, so that every path that reaches a log is a short relative one.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$programs" examples
ln -s "$source_dir/configs" configs

unset "${!COMPUTE_PROFILE@}" CUPROFILE_OPTIONS
export CUDA_INJECTION64_PATH=$prefix/lib/libcuprofile.so CUDA_PROFILE=1 CUDA_PROFILE_CSV=1
export NVTX_INJECTION64_PATH=$CUDA_INJECTION64_PATH
allow_small_machines

# record FOLDER CONFIG OPTIONS COMMAND...
folders=()
record() {
  local folder=$1 config=$2 options=$3
  shift 3
  echo "== $folder"
  CUDA_PROFILE_LOG=$folder/app.profile.csv CUDA_PROFILE_CONFIG=configs/$config.cfg CUPROFILE_OPTIONS=$options "$@"
  compgen -G "$folder/*.csv" >/dev/null || { echo "$0: $* wrote no log" >&2 && exit 1; }
  echo "| \`$folder/\` | \`$config.cfg\` | ${options:+\`$options\`} | \`$*\` |" >>table
  folders+=("$folder")
}

record halo coalescing sourcelines mpirun -np 4 examples/halo
record halo_fixed coalescing sourcelines mpirun -np 4 examples/halo --fixed
record halo_times timeline "" mpirun -np 4 examples/halo
record halo_fixed_times timeline "" mpirun -np 4 examples/halo --fixed
record bounds overview "" examples/bounds
record bounds_stalls timeline stalls examples/bounds
for pair in coalescing=coalescing divergence=divergence bank_conflicts=shared_memory local_memory=local_memory; do
  for variant in bad good; do
    record "${pair%=*}_$variant" "${pair#*=}" sourcelines "examples/${pair%=*}" "$variant"
  done
done

# nvcc stores a source file's absolute path, and has no option to shorten it.
find "${folders[@]}" \( -name '*.lines.csv' -o -name '*.stalls.csv' \) -exec sed -i -E 's|,/[^,]*/(examples/[a-z_]+\.cuh?),|,\1,|' {} +

cat >README.md <<TEXT
# Recorded logs

The shim wrote these logs and notes on a real GPU; \`examples/record.sh\` records them again. One thing was changed
afterwards: in the \`.lines.csv\` and \`.stalls.csv\` files, source paths are cut to start at \`examples/\`.

| Recorded with | |
|---|---|
| GPU | $(nvidia-smi --query-gpu=name --format=csv,noheader | sed -n 1p), shared by all four ranks |
| Driver | $(nvidia-smi --query-gpu=driver_version --format=csv,noheader | sed -n 1p) |
| nvcc | $(nvcc --version | sed -n 's/.*, V//p') |
| MPI | $(mpirun --version | sed -n 1p) |
| Profiler | $("$prefix/bin/cuprofile" --version) |

Each command ran with:

    export CUDA_INJECTION64_PATH=PREFIX/lib/libcuprofile.so CUDA_PROFILE=1 CUDA_PROFILE_CSV=1
    export CUDA_PROFILE_LOG=FOLDER/app.profile.csv CUDA_PROFILE_CONFIG=configs/CONFIG CUPROFILE_OPTIONS=OPTIONS

| Folder | Config | Options | Command |
|---|---|---|---|
$(cat table)

Counting slows a kernel, so true times are in the two \`_times\` folders.
TEXT

mkdir -p "$output"
for folder in "${folders[@]}"; do rm -rf "${output:?}/$folder"; done
cp -r README.md "${folders[@]}" "$output"
echo "Recorded in $output"
