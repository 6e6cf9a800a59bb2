#!/usr/bin/env bash
# Lays the toolkit that BUILD was configured with out anew, as links under ROOT, without nvcc.
#
#   stand_in_toolkit.sh nvidia|debian|conda BUILD ROOT
set -euo pipefail
layout=$1 build=$2 root=$3

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

case $layout in
  nvidia) cuda=include cupti=extras/CUPTI/include libraries=extras/CUPTI/lib64 ;;
  debian) cuda=include cupti=include libraries=lib/$("$(cached CMAKE_CXX_COMPILER)" -print-multiarch) ;;
  conda) cuda=targets/$(uname -m)-linux/include cupti=$cuda libraries=${cuda%include}lib ;;
esac
mkdir -p "$root"/{"$cuda","$cupti","$libraries"}

is_cuptis=(\( -name 'cupti*' -o -name 'generated_*' -o -name 'nvperf*' -o -name cuda_stdint.h \))
find "$(cached CUPROFILE_CUDA_INCLUDE)/" -mindepth 1 -maxdepth 1 ! "${is_cuptis[@]}" -exec ln -st "$root/$cuda" {} +
find "$(cached CUPROFILE_CUPTI_INCLUDE)/" -mindepth 1 -maxdepth 1 "${is_cuptis[@]}" -exec ln -st "$root/$cupti" {} +
find "$(dirname "$(cached CUPROFILE_CUPTI_LIBRARY)")/" -maxdepth 1 \( -name 'libcupti.so*' -o -name 'libnvperf*.so' \) \
  -exec ln -st "$root/$libraries" {} +
