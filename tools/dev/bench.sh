#!/bin/sh
# ./bench in a folder from pack.sh: times wavecast and its peers on the first GPU.
# Options: --json FILE, --chart FILE.
set -eu
here=$(dirname "$(readlink -f "$0")")
python=${PYTHON:-python3}

help=$("$python" -B "$here/python/bench/options.py" "$@")
[ -z "$help" ] || { echo "$help"; exit; }

for package in torch triton numpy ml_dtypes nanobind; do
  if ! "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' $package; then
    echo "bench: $python has no $package: install it, or name another Python in PYTHON" >&2
    exit 1
  fi
done

command -v "${CXX:=c++}" >/dev/null || { echo "bench: there is no $CXX: name a C++20 compiler in CXX" >&2; exit 1; }

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The native module is built here, with nanobind linked in, so that no backend package is needed.
python_value() { "$python" -c "import nanobind, sysconfig; print($1)"; }
nanobind=$(dirname "$(python_value 'nanobind.include_dir()')")
cp -r "$here/python/wavecast" "$work/"
# PyTorch carries dlpack.h under a name of its own.
torch=$("$python" -c 'import importlib.util; print(*importlib.util.find_spec("torch").submodule_search_locations)')
mkdir "$work/dlpack"
cp "$torch/include/ATen/dlpack.h" "$work/dlpack/"
printf '#include "%s"\n' "$here"/python/*.cpp >"$work/native.cpp"
"$CXX" -std=c++20 -O1 -fPIC -shared -fvisibility=hidden -fno-strict-aliasing \
  -I "$here/include" -I "$(python_value 'sysconfig.get_path("include")')" -I "$nanobind/include" \
  -I "$nanobind/ext/robin_map/include" -I "$work" "$work/native.cpp" "$nanobind/src/nb_combined.cpp" \
  -L "$here/lib" -lwavecast -Xlinker -rpath -Xlinker "$here/lib" -o "$work/wavecast/_native.so"

WAVECAST_CACHE_DIR=$work/cache PYTHONPATH=$work${PYTHONPATH:+:$PYTHONPATH} \
  "$python" -B "$here/python/bench/bench.py" gpu "$@"
