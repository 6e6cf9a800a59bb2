#!/usr/bin/env bash
# Installs all that the other stages need, so that no test is skipped but those that need a GPU.
# shellcheck source=.ci/common.sh
. "$(dirname "$0")/common.sh"

debian_packages=(
  ccache ninja-build clang clang-format libclang-rt-dev shellcheck            # Building and checking.
  chromium mawk locales                                                       # The report's tests.
  mpich slurmctld slurmd slurm-client munge iproute2                          # Launchers.
  libmpich-dev gfortran python3-mpi4py                                        # mpitrace, from each language.
  lmod tcsh fish zsh man-db groff-base                                        # What an install is used from.
  dpkg-dev file git jq g++-aarch64-linux-gnu                                  # Packages, and the cross build.
)

install_what_is_lacking doctest/doctest.h=doctest-dev
lacking=()
for package in "${debian_packages[@]}"; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || lacking+=("$package")
done
install_packages "${lacking[@]}"

# Debian's mpi4py is built for Open MPI alone.
conda_environment "$CUPROFILE_CI_TOOLS/mpi4py-mpich" mpi4py mpich

[ ! -f "$CUPROFILE_SHARED/nvvp/setup.sh" ] || bash "$CUPROFILE_SHARED/nvvp/setup.sh" "$CUPROFILE_NVVP"
