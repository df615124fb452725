#!/usr/bin/env bash
# tidy.sh CLANG_TIDY: lints all host code, and the device headers for each kind of target.
set -euo pipefail
tidy=$1

# .clang-tidy, and not the build's -Werror, says which warnings are errors. A batch of files lies in
# the build folder, so it has to be told whose rules hold.
host() {
  local rules=.clang-tidy
  [[ $1 != "$PWD"*/tests/* ]] || rules=tests/.clang-tidy
  "$tidy" -p build --quiet --extra-arg=-Wno-error --config-file=$rules "$1"
}
export -f host
export tidy

python3 -c 'import json; print(*(e["file"] for e in json.load(open("build/compile_commands.json"))), sep="\n")' |
  grep -vE "^$PWD/build/(venv|kernels_src)/" | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'host "$@"' _

device() {
  local header=$1 warp=$2
  shift 2
  "$tidy" --quiet kernels_src/lint.cu -- -std=c++17 -Wall -Wextra -Wno-psabi -fdeclspec -Ikernels_src \
    "-DWAVECAST_WARP_SIZE=$warp" -include "wavecast/target/$header" "$@"
}
device cpu_lanes.h 32 -x c++
device x86_f16c.h 0 -x c++ --target=x86_64-linux-gnu -march=x86-64-v3
for gpu in gfx942:64 gfx950:64 gfx1250:32; do
  device "${gpu%:*}.h" "${gpu#*:}" -x hip --cuda-device-only "--offload-arch=${gpu%:*}" -nogpuinc -nogpulib
done
