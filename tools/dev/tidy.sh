#!/usr/bin/env bash
# tidy.sh CLANG_TIDY: lints all host code, and the device headers for each kind of target.
set -euo pipefail
tidy=$1

# The build's precompiled headers are g++'s, and would hide a missing #include.
mkdir -p build/tidy
sed -E 's/ -Winvalid-pch -include [^,]*cmake_pch\.hxx(\\")?//' build/compile_commands.json >build/tidy/compile_commands.json

# .clang-tidy, and not the build's -Werror, says which warnings are errors.
python3 -c 'import json; print(*(e["file"] for e in json.load(open("build/compile_commands.json"))), sep="\n")' |
  grep -vF "$PWD/build/" | sort -u |
  xargs -d '\n' -n 1 -P "$(nproc)" "$tidy" -p build/tidy --quiet --extra-arg=-Wno-error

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
