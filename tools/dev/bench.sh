#!/bin/sh
# In a pack: times wavecast beside its peers on the first GPU. It takes --json FILE and --chart FILE.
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

# The module is tied to one version of Python, so it is built where it runs.
ask() { "$python" -c "import nanobind, sysconfig; print($1)"; }
nanobind=$(dirname "$(ask 'nanobind.include_dir()')")
cp -r "$here/python/wavecast" "$work/"
"$CXX" -std=c++20 -O1 -fPIC -shared -fvisibility=hidden -fno-strict-aliasing \
  -I "$here/include" -I "$(ask 'sysconfig.get_path("include")')" -I "$nanobind/include" \
  -I "$nanobind/ext/robin_map/include" "$here/python/native.cpp" "$nanobind/src/nb_combined.cpp" \
  -L "$here/lib" -lwavecast -Xlinker -rpath -Xlinker "$here/lib" -o "$work/wavecast/_native.so"

WAVECAST_CACHE_DIR=$work/cache PYTHONPATH=$work${PYTHONPATH:+:$PYTHONPATH} \
  "$python" -B "$here/python/bench/bench.py" gpu "$@"
