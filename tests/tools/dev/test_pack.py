import json
import os
import re
import subprocess
import sys

import pytest


@pytest.fixture
def pack(build, tmp_path):
    subprocess.run([build.parent / "tools/dev/pack.sh", build, tmp_path / "made"], check=True)
    return (tmp_path / "made").rename(tmp_path / "moved here")


def check(pack, *arguments, **variables):
    env = os.environ | {"WAVECAST_HIP_RUNTIME": "/none", "WAVECAST_CUDA_DRIVER": "/none"}
    command = [pack / "check", *arguments]
    return subprocess.run(command, env=env | variables, capture_output=True, text=True)


def test_the_folder_is_small_and_needs_only_the_c_and_cpp_runtimes(pack):
    assert sum(path.stat().st_size for path in pack.rglob("*")) < 50e6
    for name in ["bin/wavecast", "lib/libwavecast.so", "libexec/wavecast/wavecast-rtc-worker"]:
        listing = subprocess.check_output(["ldd", pack / name], text=True)
        found = re.findall(r"(\S+)\.so\S* => (.*)", listing)
        outside = {library for library, path in found if not path.startswith(str(pack))}
        assert "libc" in outside
        assert outside <= {"libc", "libm", "libstdc++", "libgcc_s"}


def test_check_compiles_and_launches_with_the_vendors_compiler_alone(pack, build, standin):
    bundled = build / "libexec/wavecast/cuda"
    result = check(
        pack, "cast", "to=f16", WAVECAST_CUDA_DRIVER=standin("cuda"), CUDA_PATH=str(bundled)
    )
    assert re.search(r"clang +none", result.stdout)
    # The stand-in computes nothing, so getting as far as wrong results is the success here.
    assert "0 passed, 2 failed" in result.stdout
    assert result.returncode == 1


def test_check_fails_without_a_gpu(pack):
    result = check(pack)
    assert result.returncode == 1
    assert "no usable GPU" in result.stderr


@pytest.mark.install
def test_bench_builds_the_module_for_the_machines_python(pack):
    env = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": "", "CUDA_VISIBLE_DEVICES": ""}
    result = subprocess.run([pack / "bench"], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "not measured" in result.stderr
    assert json.loads(result.stdout)["rows"] == []


def test_bench_names_a_package_that_is_missing(pack, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    env = os.environ | {"PYTHON": str(tmp_path / "bare/bin/python"), "PYTHONPATH": ""}
    result = subprocess.run([pack / "bench"], env=env, capture_output=True, text=True)
    assert result.returncode == 1
    assert "has no torch" in result.stderr


def test_packing_refuses_a_folder_that_holds_other_files(build, tmp_path):
    (tmp_path / "LICENSE").write_text("mine")
    assert subprocess.run([build.parent / "tools/dev/pack.sh", build, tmp_path]).returncode == 1
    assert (tmp_path / "LICENSE").read_text() == "mine"
