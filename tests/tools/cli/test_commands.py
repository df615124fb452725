"""`info`, `warm`, `show` and `verify`, and the errors of wrong usage."""

import contextlib
import json
import os
import pty
import re
import resource

import pytest


def counts(result):
    report = json.loads(result.stdout)
    return report["compiled"], report["cached"], report["failed"]


def test_info_says_what_is_there_and_why_the_rest_is_not(wavecast):
    report = json.loads(wavecast("info --json", env={"WAVECAST_NVRTC": "/none/nvrtc.so"}).stdout)
    assert [device["name"] for device in report["devices"]] == ["cpu"]
    assert {"cpu", "gfx942"} <= set(report["compilers"]["clang"]["targets"])
    assert "/none/nvrtc.so" in report["compilers"]["nvrtc"]["problem"]
    assert "e4m3fnuz" in wavecast("info").stdout


def test_warm_expands_lists_and_finds_them_the_next_time(wavecast):
    words = "warm --target gfx942,gfx1100 cast from=f32,bf16 to=e2m1 --cache-dir c --json"
    assert counts(wavecast(words)) == (8, 0, 0)
    assert counts(wavecast(f"{words} round=rn,up --variant contiguous --jobs 3")) == (4, 4, 0)


def test_warm_builds_equal_kernels_once(wavecast):
    words = "warm cast from=bf16,bfloat16 to=f32 round=all --target gfx942,GFX942 --cache-dir c"
    assert counts(wavecast(words, "--json")) == (2, 0, 0)


def test_warm_fails_if_it_cannot_store(wavecast, tmp_path):
    (tmp_path / "file").touch()
    result = wavecast("warm cast from=f32 to=f16 --cache-dir file/cache --json", status=1)
    assert counts(result) == (0, 0, 2)
    assert "Not a directory" in result.stderr


def test_warm_goes_on_past_a_target_with_no_compiler(wavecast):
    words = "warm cast from=f32 to=f16 --target sm_90,gfx942 --cache-dir c --json"
    result = wavecast(words, status=1, env={"WAVECAST_NVRTC": "/none"})
    assert counts(result) == (2, 0, 2)
    assert result.stderr.count("cannot compile for sm_90") == 1


def test_warm_redraws_one_bar_on_a_terminal(wavecast, cache):
    reader, terminal = pty.openpty()
    wavecast("warm cast from=f32 to=f16,bf16", stderr=terminal)
    os.close(terminal)
    drawn = b""
    with contextlib.suppress(OSError):
        while piece := os.read(reader, 4096):
            drawn += piece
    assert re.findall(rb"\r\x1b\[Kwarming \[#+ *\] (\d)/4", drawn) == [b"1", b"2", b"3", b"4"]
    assert b"\n" not in drawn


def test_the_cache_follows_xdg_and_workers_leave_nothing(wavecast, tmp_path):
    (tmp_path / "tmp").mkdir()
    env = {"WAVECAST_CACHE_DIR": "", "XDG_CACHE_HOME": str(tmp_path), "TMPDIR": "tmp"}
    wavecast("warm cast from=f32 to=f16 --target cpu,gfx90a", env=env)
    assert len(list(tmp_path.glob("wavecast/*/*.wavecast"))) == 4
    assert sorted(path.name for path in tmp_path.iterdir()) == ["tmp", "wavecast"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_show_has_four_views(wavecast, tmp_path):
    words = "show cast from=f32 to=fp8 --target gfx942:xnack-"
    report = json.loads(wavecast(words, "--json").stdout)
    assert report["spec"] == "cast from=f32 to=e4m3fnuz round=nearest_even saturate=true"
    assert (report["target"], report["warp_size"]) == ("gfx942:xnack-", 64)
    assert re.search(r"scratch bytes +0\n.*occupancy +8 of 8", wavecast(words).stdout, re.S)
    assert "narrow_to_fp8" in wavecast(words, "--source").stdout
    assert "v_cvt_pk_fp8_f32" in wavecast(words, "--asm").stdout
    wavecast(words, "--binary", "k.co")
    assert b"amdgcn-amd-amdhsa--gfx942:xnack-" in (tmp_path / "k.co").read_bytes()


@pytest.mark.parametrize("flags", ["", "cast --warp 32", "cast --warp 64"])
def test_verify_passes_on_the_cpu(wavecast, flags):
    lines = wavecast(f"verify {flags}").stdout.splitlines()
    assert re.fullmatch(r"\d{3} passed, 0 failed", lines[-1])
    assert ("warp" in lines[0]) == bool(flags)


def test_verify_can_try_every_f32(wavecast):
    assert f"every input, {2**32} results" in wavecast("verify cast to=e4m3fn --exhaustive").stdout


@pytest.mark.parametrize(("words", "count"), [("map", 21), ("math fn=fma,cos,gelu", 8)])
def test_math_passes_lane_by_lane(wavecast, words, count):
    assert wavecast(f"verify {words} --warp 32").stdout.endswith(f"{count} passed, 0 failed\n")


@pytest.mark.parametrize("name", ["hip6", "cuda"])
def test_verify_fails_on_a_device_that_computes_nothing(wavecast, standin, name):
    env = {"WAVECAST_CUDA_DRIVER" if name == "cuda" else "WAVECAST_HIP_RUNTIME": standin(name)}
    lines = wavecast("verify cast to=f16 --jobs 1", status=1, env=env).stdout.splitlines()
    assert lines[-1] == "0 passed, 2 failed"
    assert re.search(r"FAIL .* gave 0x0 \(0\), not 0x", lines[1])


@pytest.mark.parametrize(
    "words", ["math fn=cos from=f16", "math fn=cos --exhaustive", "map expr=x+y from=f16"]
)
def test_the_math_checks_notice_wrong_results(wavecast, standin, words):
    env = {"WAVECAST_HIP_RUNTIME": standin("hip6")}
    assert "\n0 passed" in wavecast(f"verify {words}", status=1, env=env).stdout


@pytest.mark.parametrize("words", ["quantize scheme=mx from=bf16", "softmax from=f16", "to_fnuz"])
def test_the_row_checks_notice_wrong_results(wavecast, standin, words):
    env = {"WAVECAST_HIP_RUNTIME": standin("hip6")}
    assert "\n0 passed" in wavecast(f"verify {words}", status=1, env=env).stdout


def test_every_library_check_notices_wrong_results(wavecast, standin):
    env = {"WAVECAST_CUDA_DRIVER": standin("cuda")}
    assert "\n0 passed" in wavecast("verify library", status=1, env=env).stdout


def test_the_exhaustive_check_notices_wrong_results(wavecast, standin):
    env = {"WAVECAST_HIP_RUNTIME": standin("hip6")}
    report = wavecast("verify cast to=e2m1 --exhaustive", status=1, env=env).stdout
    # Zero is right up to 0.25.
    assert re.search(r"wrong; 0x3e800001 \S+ gave 0x0 \(0\), not 0x1 \(0.5\)", report)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Usage"),
        ("heat cast", "unknown command 'heat'"),
        ("warm", "give a spec"),
        ("warm kast from=f32", "unknown op 'kast'"),
        ("verify kast", "cannot verify 'kast'"),
        ("warm cast from=f32 to=e4m3", "choose e4m3fn (OCP, max 448) or e4m3fnuz"),
        ("warm cast from=f32 to=f16 colour=red", "unknown key 'colour'"),
        ("warm cast from=f32 to=f16 --target gfx942,gfx999", "unknown target 'gfx999'"),
        ("warm cast from=f32 to=f16 --target Pascal", "every target is too old (sm_60, sm_61)"),
        ("warm cast from=f32 to=f16 --target gfx942 --warp 32", "64 lanes only"),
        ("warm cast from=f32 to=f16 --compiler gcc", "unknown compiler 'gcc'"),
        ("warm cast from=f32 to=f16 --compiler hiprtc --target sm_90", "--compiler nvrtc"),
        ("warm cast from=f32 to=f16 --variant fast", "choose contiguous, strided"),
        ("warm cast from=f32 to=f16 --jobs 0", "--jobs"),
        ("show cast from=f32 to=f16,bf16", "one value"),
        ("show cast from=f32 to=f16 --target gfx942,gfx950", "one --target"),
        ("show cast from=f32 to=f16 --asm --source", "excludes"),
        ("run cast --in a.npy --out b.npy", "to= is missing"),
        ("run cast to=f16 seed=-1 --in a.npy --out b.npy", "seed is a whole number"),
        ("run cast to=f16 --in a.npy --out b.bin", ".safetensors or .npy"),
        ("verify cast from=f64 --exhaustive", "32 bits or fewer"),
        ("verify cast --jobs 0", "--jobs"),
        ("verify cast --timeout 0", "--timeout"),
    ],
)
def test_wrong_usage_is_explained(wavecast, tmp_path, words, message):
    result = wavecast(words, status=2, env={"WAVECAST_CACHE_DIR": "cache"})
    assert message in result.stderr
    assert result.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_running_on_an_absent_gpu_is_an_error_and_not_the_cpu(wavecast):
    assert "no gfx942 device" in wavecast("verify --target gfx942", status=1).stderr


def test_a_deep_expression_needs_no_deep_stack(wavecast):
    def small_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    words = f"show map expr={'+'.join('x' * 999)} from=f32 --target gfx942 --source"
    assert wavecast(words, preexec_fn=small_stack).stdout.count("+ v1_0;") == 998
