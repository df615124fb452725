"""`show --shape`: the kernel for a shape, and the estimate of its instructions."""

import importlib.util
import json
import re
import subprocess
from pathlib import Path

import pytest

NORM = "rmsnorm from=bf16 residual=true scheme=token to=fp8"


def without_rare_blocks(listing):
    """A rare block starts with s_setprio, after a branch that gives its length in 32-bit words."""
    rare = re.findall(r"s_cbranch_\w+ (\d+)\n +(\w+):  s_setprio", listing)
    spans = [range(int(start, 16), int(start, 16) + 4 * int(words)) for words, start in rare]
    lines = re.findall(r"^ +([0-9a-f]+)(:  .*)", listing, re.M)
    return "\n".join(text for at, text in lines if not any(int(at, 16) in s for s in spans))


@pytest.fixture
def show(wavecast):
    def run(spec, target, shape="8192,4096"):
        return json.loads(wavecast(f"show {spec} --target {target} --shape {shape} --json").stdout)

    return run


@pytest.mark.parametrize(
    ("spec", "shape", "variant"),
    [
        ("cast from=bf16 to=fp8", "1000", "contiguous"),
        ("softmax from=bf16", "4,8,4096", "aligned"),
        ("softmax from=bf16", "32,1001", "ragged"),
        ("softmax from=bf16", "32,128256", "general"),
        ("reduce fn=sum from=bf16 axis=0", "8192,4096", "columns"),
        ("reduce fn=sum from=bf16 axis=0", "8192,64,4,1", "columns"),
    ],
)
def test_the_shape_picks_the_variant(show, spec, shape, variant):
    report = show(spec, "gfx942", shape)
    assert report["variant"] == variant
    assert ("estimate" in report) == (variant in ("contiguous", "aligned"))


def test_the_shape_picks_the_variant_in_every_view(wavecast, tmp_path):
    words = "show softmax from=bf16 --target gfx942"
    long, general = f"{words} --shape 32,128256", f"{words} --variant general"
    for view in ("--source", "--asm"):
        assert wavecast(long, view).stdout == wavecast(general, view).stdout
        assert wavecast(long, view).stdout != wavecast(words, view).stdout
    wavecast(long, "--binary", "long.co")
    wavecast(general, "--binary", "general.co")
    assert (tmp_path / "long.co").read_bytes() == (tmp_path / "general.co").read_bytes()


@pytest.mark.parametrize(
    ("spec", "budgets"),
    [
        ("quantize from=bf16 scheme=token to=fp8", (23, 15, 30, 56)),
        (NORM, (54, 34, 70, 131)),
        ("silu_mul from=bf16 scheme=group to=fp8", (39, 25, 50, 94)),
        ("quantize from=bf16 scheme=mx to=e2m1", (20, 12, 25, 47)),
        ("quantize from=bf16 scheme=nvfp4", (35, 22, 46, 85)),  # x is read twice
    ],
)
def test_the_budget_follows_the_bytes_that_are_moved(show, spec, budgets):
    found = (show(spec, target)["estimate"] for target in ("gfx942", "gfx950", "sm_90", "gfx1201"))
    assert tuple(round(estimate["budget"]) for estimate in found) == budgets


@pytest.mark.parametrize(("target", "extra_slots"), [("gfx942", 3), ("gfx1201", 0)])
def test_amd_counts_are_those_of_the_listing(wavecast, show, target, extra_slots):
    report = show(NORM, target)
    estimate = report["estimate"]
    listing = wavecast(f"show {NORM} --target {target} --shape 8192,4096 --asm").stdout
    main = re.match(r".*?_store_.*?s_endpgm", listing, re.S)[0]
    main = without_rare_blocks(main)
    count = main.count(":  v_")
    assert estimate["instructions"] == count
    assert estimate["cold_instructions"] == listing.count(":  v_") - count
    per_element = count / report["elements_per_thread"]
    assert estimate["instructions_per_element"] == pytest.approx(per_element)
    slow = len(re.findall(r":  v_(rcp|rsq|sqrt)_", main))
    assert slow > 0
    slots = per_element * (count + extra_slots * slow) / count
    assert estimate["budget_share"] == pytest.approx(slots / estimate["budget"])
    assert estimate["argument_waits"] >= 1


def test_the_sass_count_ends_at_the_disassemblers_last_exit(wavecast, show, tmp_path):
    triton = importlib.util.find_spec("triton")
    if not triton:
        pytest.skip("nvdisasm comes with Triton")
    wavecast(f"show {NORM} --target sm_90 --shape 8192,4096 --binary k.cubin")
    nvdisasm = Path(triton.origin).parent / "backends/nvidia/bin/nvdisasm"
    listing = subprocess.check_output([nvdisasm, "-c", tmp_path / "k.cubin"], text=True)
    code = re.findall(r"/\*[0-9a-f]{4,}\*/(.*);", listing)
    last_exit = max(i for i, instruction in enumerate(code) if "EXIT" in instruction)
    assert show(NORM, "sm_90")["estimate"]["instructions"] == last_exit + 1


def test_idle_lanes_raise_the_instructions_per_element(show):
    full, part = (show(NORM, "gfx942", f"8192,{width}") for width in (8192, 7168))
    assert (full["threads"], full["elements_per_thread"]) == (256, 32)
    assert (part["threads"], part["elements_per_thread"]) == (256, 32)
    estimate = part["estimate"]
    per_element = estimate["instructions"] * 256 / 7168
    assert estimate["instructions_per_element"] == pytest.approx(per_element)


@pytest.mark.parametrize(
    ("flags", "line"),
    [
        ("gfx942 --shape 8192,4096", r"budget \(estimate\) +\d+% of 30.8 .* on MI300X"),
        ("gfx90a --shape 8192,4096", r"budget \(estimate\) +none for this target"),
        ("gfx942 --shape 32,128256", r"no estimate +the general variant loops"),
        ("cpu --shape 8192,4096", r"no estimate +a CPU kernel loops"),
    ],
)
def test_the_text_gives_the_estimate_or_why_there_is_none(wavecast, flags, line):
    text = wavecast(f"show softmax from=bf16 --target {flags}").stdout
    assert re.search(rf"^threads +\d+\nelements per thread +\d+\n(.*\n)*{line}$", text, re.M)


@pytest.mark.parametrize("shape", ["", "8192x4096", "4,,8", "4,", "0,8", "4,-8", "1.5", "9" * 20])
def test_a_malformed_shape_is_refused(wavecast, shape):
    result = wavecast("show softmax from=bf16 --shape", shape, status=2)
    assert "such as 8192,4096" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("softmax from=bf16 --shape 4294967296,4294967296", "over 2^48 elements"),
        ("softmax from=bf16 --shape " + ",".join("1" * 65), "65 axes"),
        ("softmax from=bf16 --shape 4,8 --variant aligned", "excludes"),
        ("silu_mul from=bf16 --shape 4,7", "silu_mul with --shape 4,7: "),
        ("softmax from=bf16 axis=2 --shape 4,8", "softmax with --shape 4,8: "),
        ("kernel file=k.cu entry=k --shape 4,8", "leave out --shape"),
    ],
)
def test_a_shape_that_cannot_apply_is_refused(wavecast, tmp_path, words, message):
    (tmp_path / "k.cu").write_text("__global__ void k() {}")
    result = wavecast(f"show {words}", status=2)
    assert message in result.stderr
    assert result.stdout == ""
