"""Tests that each build wavecast from scratch. `./dev check-install` runs them."""

import re
import sys
from pathlib import Path

import pytest
from caches import ROOT, counts
from installations import CAST_C, cast_with_pkg_config, cmake_build, run

pytestmark = pytest.mark.install

SCRIPT = "import numpy, wavecast; print(wavecast.cast(numpy.float32([0.3]), 'e4m3fn', round='up'))"
# These tests check the build's rules, not speed, and an unoptimised build takes half as long.
QUICK = ["-DCMAKE_BUILD_TYPE=None", "-DWAVECAST_BUILD_TESTS=OFF"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_the_module_and_the_command(source, tmp_path, variables, cache):
    wheel = next(ROOT.glob("build/dist/*.whl")) if source == "wheel" else f"git+file://{ROOT}"
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", wheel)
    options = {"env": variables, "cwd": tmp_path}
    assert run(tmp_path / "venv/bin/python", "-c", SCRIPT, **options) == "[0.3125]\n"
    run(tmp_path / "venv/bin/pip", "install", "onnxruntime")
    warm = ["warm", "--onnx", ROOT / "tests/golden/1/context.onnx", "--target", "gfx942", "--json"]
    assert counts(run(tmp_path / "venv/bin/wavecast", *warm, **options)) == (4, 0, 0)
    if source == "wheel":
        assert "cp310-abi3" in wheel.name
        (worker,) = tmp_path.rglob("wavecast-clang-worker")
        assert not re.search("LLVM|clang-cpp", run("ldd", worker))
    assert "2 passed" in run(tmp_path / "venv/bin/wavecast", "verify", "cast", "to=f16", **options)


@pytest.mark.parametrize(
    "lines",
    [
        f'add_subdirectory("{ROOT}" wavecast EXCLUDE_FROM_ALL)',
        f'include(FetchContent)\nFetchContent_Declare(wavecast GIT_REPOSITORY "file://{ROOT}" '
        "GIT_TAG origin/HEAD)\nFetchContent_MakeAvailable(wavecast)",
    ],
    ids=["add_subdirectory", "FetchContent"],
)
def test_another_cmake_project_can_build_wavecast_as_a_subproject(
    lines, tmp_path, variables, cache
):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(engine C)\n{lines}\n"
        f'add_executable(engine "{ROOT}/examples/cast.c")\n'
        "target_link_libraries(engine PRIVATE wavecast::wavecast)\n"
    )
    cmake_build(tmp_path, tmp_path / "out")
    assert run(tmp_path / "out/engine", env=variables) == CAST_C


def install(tmp_path, *options):
    cmake_build(ROOT, tmp_path / "out", *QUICK, *options)
    run("cmake", "--install", tmp_path / "out", "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix/bin/wavecast"


def warm_for_serving(command, variables, *flags):
    spec = ["rmsnorm", "from=bf16", "scheme=token", "to=fp8", "--target", "gfx942", "--json"]
    return counts(run(command, "warm", *spec, *flags, env=variables))


def test_gcc_11_and_llvm_19_compile_for_the_cpu_and_amd(tmp_path, variables, cache):
    llvm = "-DWAVECAST_LLVM_ROOT=/usr/lib/llvm-19"
    command = install(
        tmp_path, llvm, "-DCMAKE_CXX_COMPILER=g++-11", "-DCMAKE_INSTALL_LIBDIR=lib/multiarch"
    )
    assert re.search(r"clang +19\.", run(command, "info", env=variables))
    assert cast_with_pkg_config(tmp_path / "prefix", tmp_path / "cast", variables) == CAST_C
    for words in (["cast", "to=e2m1"], ["math", "fn=gelu"], ["rmsnorm"], ["library"]):
        assert " 0 failed" in run(command, "verify", *words, env=variables)
    finding_races = variables | {"WAVECAST_FIND_RACES": "1"}
    assert " 0 failed" in run(command, "verify", "library", env=finding_races)
    assert warm_for_serving(command, variables, "--compiler", "clang") == (5, 0, 0)


def test_hiprtc_alone_compiles_for_amd(tmp_path, variables, cache):
    command = install(tmp_path, "-DWAVECAST_WITH_LLVM=OFF")
    assert "without LLVM" in run(command, "info", env=variables)
    if not Path("/opt/rocm").exists():
        variables.setdefault("ROCM_PATH", str(ROOT / "build/rocm"))
    assert warm_for_serving(command, variables) == (5, 0, 0)


def test_builds_by_clang_and_gcc_share_a_cache(tmp_path, variables, cache):
    """The two evaluate a call's arguments in opposite orders, which must not show in a kernel."""
    clang = max(Path("/usr/bin").glob("clang++-[0-9]*"))
    command = install(tmp_path, f"-DCMAKE_CXX_COMPILER={clang}", "-DWAVECAST_WITH_LLVM=OFF")
    for spec in [
        "reduce from=bf16 fn=mean,max",
        "layernorm from=bf16 residual=true scheme=token to=fp8",
        "rmsnorm from=bf16 scheme=nvfp4 global_scale=f32",
        "gelu_mul from=bf16 scheme=group to=fp8",
        "log_softmax from=f32",
    ]:
        warm = ["warm", *spec.split(), "--target", "gfx942", "--json"]
        compiled, _, _ = counts(run(ROOT / "build/bin/wavecast", *warm, env=variables))
        served = counts(run(command, *warm, env=variables | {"WAVECAST_NO_COMPILE": "1"}))
        assert served == (0, compiled, 0)
