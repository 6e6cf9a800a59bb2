#!/usr/bin/env bash
# Runs the GPU tests in a fraction of CTest's time: the cases that can share the GPU run side by side.
#
#   tests/gpu/run.sh BUILD [SUITE...] [NAME_test...]
#
# The suites are alone, shared, frameworks, gromacs and long. Names such as counters_test keep only those files' cases.
set -uo pipefail

tests=${1:?usage: $0 BUILD [SUITE...] [NAME_test...]}/tests/gpu/gpu_tests
shift
suites=()
files=
for word; do
  case $word in
    *_test) files+="${files:+,}*/$word.cpp" ;;
    alone | shared | frameworks | gromacs | long) suites+=("$word") ;;
    *) echo "$0: $word is neither a suite nor a NAME_test" >&2 && exit 2 ;;
  esac
done
[ ${#suites[@]} -gt 0 ] || suites=(alone shared frameworks gromacs long)
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

run_case() {
  local output=$results/$BASHPID verdict=passed
  SECONDS=0
  "$tests" --test-case="${1//,/\\,}" --no-intro --no-colors --no-path-filenames >"$output" 2>&1
  case $? in
    0) ;;
    77) verdict=skipped ;;
    *) verdict=FAILED ;;
  esac
  {
    echo "$verdict ($SECONDS s): $1"
    grep -vE '^(=+|\[doctest\].*|TEST (SUITE|CASE):.*|[a-z_]+\.cpp:[0-9]+:|)$' "$output" | head -n 40 | cut -c1-600
  } >"$output.shown"
  cat "$output.shown"
  echo "$verdict" >>"$results/verdicts"
}

touch "$results/verdicts"
for suite in "${suites[@]}"; do
  while IFS= read -r name; do
    case $suite in
      alone | long) run_case "$name" ;;
      *)
        while [ "$(jobs -r | wc -l)" -ge 8 ]; do wait -n; done
        run_case "$name" &
        ;;
    esac
  done < <("$tests" --test-suite="$suite" --source-file="${files:-*}" --list-test-cases --no-skip --no-colors |
    grep -vE '^(=+$|\[doctest\])')
  wait
done
sort "$results/verdicts" | uniq -c
grep -q passed "$results/verdicts" && ! grep -q FAILED "$results/verdicts"
