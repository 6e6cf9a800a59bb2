# shellcheck shell=sh
# Source this file to put the shim into this shell's environment, and the command on its PATH:
#
#   . PREFIX/bin/cuprofile-env.sh
#
# Nothing is profiled until CUDA_PROFILE=1. For csh and fish, see `cuprofile env`.

# bash and zsh tell a sourced file its own name; other shells find it on PATH.
# shellcheck disable=SC3028
cuprofile_file=${BASH_SOURCE:-${ZSH_VERSION:+$0}}
cuprofile_file=${cuprofile_file:-$(command -v cuprofile-launch || true)}
cuprofile_dir=$(dirname -- "$(readlink -f -- "${cuprofile_file:-/}")")
# In a checkout this file lies in scripts/, and the build beside that.
[ -x "$cuprofile_dir/cuprofile" ] || cuprofile_dir=$cuprofile_dir/../build/bin

if [ -x "$cuprofile_dir/cuprofile" ] && cuprofile_exports=$("$cuprofile_dir/cuprofile" env --shell sh); then
  eval "$cuprofile_exports"
  unset cuprofile_file cuprofile_dir cuprofile_exports
else
  unset cuprofile_file cuprofile_dir cuprofile_exports
  # shellcheck disable=SC2016
  echo 'cuprofile-env.sh: cannot find a built cuprofile. Build it, or use: eval "$(PREFIX/bin/cuprofile env)"' >&2
  return 1
fi
