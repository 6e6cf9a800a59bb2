#!/usr/bin/env bash
# Fails unless these ELF files need nothing but glibc, in this version or an older one, and have no run path.
#
#   needs_only_glibc.sh 2.28 FILE...
set -euo pipefail
limit=$1
shift

status=0
complain() {
  echo "$*" >&2
  status=1
}

for file; do
  dynamic=$(readelf --wide --dynamic "$file")
  while read -r library; do
    [[ $library =~ ^(lib(c|m|dl|rt|pthread)\.so|ld-linux) ]] || complain "$file needs $library"
  done < <(sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' <<<"$dynamic")
  [[ ! $dynamic =~ \((RPATH|RUNPATH)\) ]] || complain "$file has a run path"

  versions=$(readelf --wide --version-info "$file" | sed -n 's/.*Name: \([^ ]*\)  *Flags.*Version.*/\1/p' | sort -uV)
  for version in $versions; do
    [[ $version == GLIBC_[0-9]* && $(printf '%s\n' "$version" "GLIBC_$limit" | sort -V | tail -n 1) == "GLIBC_$limit" ]] ||
      complain "$file needs $version"
  done
  echo "${file##*/}: the newest symbol version is $(tail -n 1 <<<"$versions")"
done
exit $status
