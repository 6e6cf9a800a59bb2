#!/usr/bin/env bash
# Installs cuprofile from each ORIGIN, and runs main_job.sh with it as the user nobody, with the checkout and the
# build hidden. An ORIGIN is a .deb, a .tar.gz, or anything that `git clone` takes. Needs root, and changes
# nothing outside a temporary folder.
#
#   try_install.sh [--gpu] BUILD ORIGIN...
#
# The job is BUILD's test application on the fake driver, or with --gpu its MPI example on the real one.
# CMAKE_OPTIONS go to the build of a clone.
set -euo pipefail
# shellcheck source=scripts/setup.sh
. "$(dirname "$0")/../../scripts/setup.sh"

driver=fake
[ "${1:-}" != --gpu ] || { driver=real && shift; }
if [ $# -lt 2 ] || [ "$(id -u)" -ne 0 ]; then
  echo "usage, as root: $0 [--gpu] BUILD DEB|TARBALL|REPOSITORY..." >&2
  exit 2
fi
programs=$(realpath "$1")
shift

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"

# Each of the next three leaves an install in $work/prefix, which is not where it was installed to.
install_deb() {
  # dpkg checks the dependencies against a copy of this machine's list of packages.
  mkdir -p "$work"/root/dpkg/{info,updates}
  cp /var/lib/dpkg/status "$work/root/dpkg"
  ln -s /bin/true "$work/root/ldconfig" # The package's script calls it.
  PATH=$work/root:$PATH dpkg --instdir="$work/root" --admindir="$work/root/dpkg" --log=/dev/null \
    --force-script-chrootless --install "$1" \
    2> >(grep -v 'warning: files list file for package' >&2)
  mv "$work/root/usr" "$work/prefix"
  rm -r "$work/root"
}

install_tarball() {
  mkdir "$work/prefix"
  tar --extract --file "$1" --directory "$work/prefix" --strip-components 1
}

install_clone() {
  local source_dir=$work/clone build_dir=$work/clone/build
  local -x CCACHE_BASEDIR=$source_dir
  git clone --quiet "$1" "$source_dir"
  # shellcheck disable=SC2086
  configure -DCUPROFILE_TESTS=OFF -DCUPROFILE_CUDA_PROGRAMS=OFF ${CMAKE_OPTIONS:-} >/dev/null
  # shellcheck disable=SC2119
  build >"$work/build.log" || { cat "$work/build.log" && false; }
  cmake --install "$build_dir" --prefix "$work/first" >/dev/null
  mv "$work/first" "$work/prefix"
  rm -rf "$source_dir"
}

run_job_as_nobody() {
  local name kept=()
  allow_small_machines
  for name in PATH LD_LIBRARY_PATH "${!OMPI_MCA_@}" "${!PRTE_MCA_@}" "${!PMIX_MCA_@}" "${!OPAL_@}"; do
    kept+=("$name=${!name:-}")
  done
  install -d -o nobody "$work/home"
  # shellcheck disable=SC2016
  unshare --mount sh -ec 'cd "$0"; mount -t tmpfs hidden "$1"; mount -t tmpfs hidden "$2"; shift 2; exec "$@"' \
    "$work/home" "$programs" "$source_dir" \
    setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups \
    env -i HOME="$work/home" "${kept[@]}" "$work/job/main_job.sh" "$work/prefix" "$driver"
}

mkdir "$work/job"
cp "$source_dir/tests/install/main_job.sh" "$work/job"
if [ $driver = real ]; then
  cp "$programs/examples/halo" "$work/job"
else
  cp -a "$programs"/tests/fake/{fake_mpi_app,libfake_script.so,driver/libcuda.so*,cupti13/libcupti.so*} "$work/job"
fi

for origin; do
  echo "== Installing from $origin"
  case $origin in
    *.deb) install_deb "$origin" ;;
    *.tar.gz) install_tarball "$origin" ;;
    *) install_clone "$origin" ;;
  esac
  run_job_as_nobody
  rm -rf "${work:?}"/{prefix,home}
done
echo "$# installs ran the job"
