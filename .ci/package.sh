#!/usr/bin/env bash
# Builds both kinds of .deb and the tarball, and runs the main job from each and from a fresh clone.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

toolchain=$CUPROFILE_CI_TOOLS/tarball
cpack -G DEB --config "$build_dir/CPackConfig.cmake" -B "$build_dir"
packaging/tarball.sh build-tarball "$toolchain"
tarball=$(echo build-tarball/cuprofile-*.tar.gz)

unpacked=build-tarball/unpacked
mkdir -p $unpacked
tar --extract --file "$tarball" --directory $unpacked --strip-components 1
tests/install/exports_only_entry_points.sh $unpacked/lib/libcuprofile.so
tests/install/needs_only_glibc.sh 2.28 $unpacked/lib/libcuprofile{,_mpi}.so $unpacked/bin/cuprofile

# The toolchain has a real glibc 2.28. A preload that fails only warns, hence the comparison.
old_glibc=$toolchain/x86_64-conda-linux-gnu/sysroot/lib64
said=$(LD_BIND_NOW=1 LD_PRELOAD=$PWD/$unpacked/lib/libcuprofile.so \
  "$old_glibc/ld-2.28.so" --library-path "$old_glibc" $unpacked/bin/cuprofile --version 2>&1)
echo "On glibc 2.28, with the shim preloaded: $said"
[ "$said" = "$("$build_dir/bin/cuprofile" --version)" ]

# With the `test` stage's flags, the clone's objects come from ccache.
CMAKE_OPTIONS="-DCUPROFILE_WERROR=ON ${unity[*]}" tests/install/try_install.sh "$build_dir" \
  {"$build_dir",build-tarball}/cuprofile_*.deb "$tarball" "file://$source_dir"
