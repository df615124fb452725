"""The lists that --target takes, and the range of NVRTC's versions."""

import json
import subprocess

import pytest

WARM = "warm cast from=f32 to=f16 --variant contiguous --cache-dir c --target"


@pytest.mark.parametrize(
    ("listed", "warmed", "skipped"),
    [
        ("gfx900;gfx906:xnack- gfx11-generic;", "gfx900 gfx906:xnack- gfx11-generic", ""),
        ("gfx803;gfx940;gfx941;gfx942", "gfx942", "gfx803, gfx940, gfx941"),
        ("7.0 7.5  9.0;9.0a+PTX", "sm_75 sm_90", "sm_70"),
        ("Pascal;Ampere;Ampere+Tegra", "sm_80 sm_86 sm_87", "sm_60, sm_61"),
        ("Ada+PTX,12.0f 8.6(8.0)", "sm_89 sm_120 sm_86", ""),
    ],
)
def test_target_takes_pytorchs_lists(wavecast, listed, warmed, skipped):
    result = wavecast(WARM, listed)
    stats = json.loads(wavecast("cache stats --cache-dir c --json").stdout)
    assert stats["targets"] == dict.fromkeys(warmed.split(), 1)
    warnings = [line for line in result.stderr.splitlines() if "too old" in line]
    assert warnings == [f"wavecast: warning: skipping {skipped}: too old for wavecast"] * bool(
        skipped
    )


@pytest.mark.parametrize("listed", ["", " ", "native", "Auto"])
def test_an_empty_or_native_list_is_this_machine(wavecast, listed):
    assert "cpu:" in wavecast("show cast from=f32 to=f16 --target", listed).stdout


def test_a_newer_amd_gpu_is_for_the_compiler_to_refuse(wavecast):
    assert "does not know gfx1999" in wavecast(WARM, "gfx1999", status=1).stderr


@pytest.mark.parametrize(
    "spec",
    [
        "rmsnorm from=bf16 scheme=token to=fp8",
        "quantize from=bf16 scheme=mx",
        "kernel file=k.cu entry=k",
    ],
)
@pytest.mark.parametrize("version", ["11.8", "12.1"])
def test_an_old_nvrtc_compiles(wavecast, build, tmp_path, version, spec):
    (library,) = (build / "old_nvrtc" / version).rglob("libnvrtc.so.*")
    old = {"WAVECAST_NVRTC": str(library)}
    info = json.loads(wavecast("info --json", env=old).stdout)
    assert info["compilers"]["nvrtc"]["version"] == version
    (tmp_path / "k.cu").write_text(
        "#include <cuda_fp16.h>\n"
        "__global__ void k(half* x, int n) { x[__dp4a(n, n, 0)] = hexp(x[0]) * powf(2, n); }"
    )
    assert "nvrtc" in wavecast(f"show {spec} --target sm_89 --cache-dir c", env=old).stdout


def test_nvrtc_leaves_the_gpu_alone(wavecast, tmp_path):
    marker = tmp_path / "initialised"
    driver = f'#include <fcntl.h>\nint cuInit(unsigned flags) {{ return creat("{marker}", 0600); }}'
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(command, input=driver, text=True, check=True)
    wavecast(WARM, "sm_90", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert not marker.exists()
