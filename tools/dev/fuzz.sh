#!/usr/bin/env bash
# fuzz.sh FUZZER CORPUS SECONDS [TARGET...]: fuzzes each target (default: all) for SECONDS, in
# parallel. Logs and failing inputs go in CORPUS.
set -euo pipefail
fuzzer=$1 corpus=$2 seconds=$3
shift 3

fuzz_target() {
  local log=$corpus/$1.log
  if WAVECAST_FUZZ=$1 "$fuzzer" -max_total_time="$seconds" -timeout=20 -artifact_prefix="$corpus/$1-" \
    "$corpus/$1" >"$log" 2>&1; then
    echo "$1: $(tail -n 1 "$log")"
  else
    tail -n 60 "$log" >&2
    return 1
  fi
}
export -f fuzz_target
export fuzzer corpus seconds

# With no target named, the fuzzer lists its targets.
# shellcheck disable=SC2016
if (($#)); then printf '%s\n' "$@"; else WAVECAST_FUZZ='' "$fuzzer"; fi |
  xargs -n 1 -P "$(nproc)" bash -c 'fuzz_target "$1"' fuzz
