#!/usr/bin/env bash
# fuzz.sh FUZZER CORPUS SECONDS [TARGET...]: runs each target for so long. Findings go in CORPUS.
set -euo pipefail
fuzzer=$1 corpus=$2 seconds=$3
shift 3

one() {
  local log=$corpus/$1.log
  if WAVECAST_FUZZ=$1 "$fuzzer" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$corpus/$1-" \
    "$corpus/$1" >"$log" 2>&1; then
    echo "$1: $(tail -n 1 "$log")"
  else
    tail -n 60 "$log" >&2
    return 1
  fi
}
export -f one
export fuzzer corpus seconds

# shellcheck disable=SC2016
if (($#)); then printf '%s\n' "$@"; else WAVECAST_FUZZ='' "$fuzzer"; fi |
  xargs -n 1 -P "$(nproc)" bash -c 'one "$1"' fuzz
