#!/bin/sh
# ./check in a folder from pack.sh: verifies wavecast on this machine's first GPU.
# Arguments go to `wavecast verify`.
set -eu
wavecast=$(dirname "$(readlink -f "$0")")/bin/wavecast

# A temporary cache, so that this machine's compiler is tested too and nothing is left behind.
WAVECAST_CACHE_DIR=$(mktemp -d)
export WAVECAST_CACHE_DIR
trap 'rm -rf "$WAVECAST_CACHE_DIR"' EXIT

"$wavecast" info
echo
if ! "$wavecast" info --json | grep -Eq '"target": "(gfx|sm_)'; then
  echo "check: no usable GPU was found; 'Devices' and 'Drivers' above say why" >&2
  exit 1
fi
"$wavecast" verify "$@"
