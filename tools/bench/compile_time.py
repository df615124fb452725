"""Cold compiles for gfx942, beside stock hipRTC and Triton."""

import itertools
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import stock_hiprtc
from compile_profile import print_profile
from report import COMMAND, Row, note, seconds
from stock_hiprtc import Stock

CASTS = list(itertools.permutations(stock_hiprtc.TYPES, 2))


def warm(words: list[str], *flags: str) -> tuple[float, list[float]]:
    """The seconds in all, and the milliseconds of each main variant."""
    with tempfile.TemporaryDirectory() as folder:
        lines = "\n".join(
            json.dumps(dict(each.split("=") for each in f"op={spec}".split())) for spec in words
        )
        command: list[str | Path] = [
            COMMAND,
            "warm",
            "--manifest",
            "-",
            "--target",
            "gfx942",
            "--cache-dir",
            folder,
            "--json",
            *flags,
        ]
        result = subprocess.run(
            command,
            input=lines,
            env=os.environ | {"WAVECAST_LOG": "info"},
            text=True,
            capture_output=True,
            check=True,
        )
    times = re.findall(r"\[(?:contiguous|aligned)\].* in (\d+) ms", result.stderr)
    return json.loads(result.stdout)["seconds"], [float(each) for each in times]


def on_a_running_worker(words: list[str], compiler: str) -> float:
    """The median leaves out the compile that starts the worker."""
    return statistics.median(warm(words, "--compiler", compiler, "--jobs", "1")[1])


def triton_milliseconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRITON_CACHE_DIR"] = folder
        from triton_kernels import compile_quantize_for_gfx942

        # Rows of 16,384 elements are the longest that wavecast's kernel takes.
        times = [seconds(partial(compile_quantize_for_gfx942, 2**n, True)) for n in range(10, 15)]
        del os.environ["TRITON_CACHE_DIR"]
    return statistics.median(times[1:]) * 1000


def rows() -> Iterator[Row]:
    stock = Stock()
    casts = [f"cast from={source} to={result}" for source, result in CASTS]
    theirs = [stock.compile(stock_hiprtc.cast(*pair))[1] * 1000 for pair in CASTS]
    for compiler, target in [("hiprtc", 5), ("clang", 10)]:
        yield Row(
            f"compile a cast, {compiler}",
            stock.name,
            "ms",
            on_a_running_worker(casts, compiler),
            statistics.median(theirs),
            target,
        )

    norms = [f"rmsnorm from=bf16 scheme=token to=fp8 min_amax={floor}" for floor in range(1, 6)]
    ours = on_a_running_worker(norms, "hiprtc")
    plain = statistics.median(stock.compile(stock_hiprtc.NORM)[1] for _ in range(5)) * 1000
    yield Row("compile fused rmsnorm, hiprtc", stock.name, "ms", ours, plain, 2)
    yield Row("compile fused rmsnorm, hiprtc", "Triton", "ms", ours, triton_milliseconds(), 2)

    many = [
        f"{cast} saturate={flag} round={mode}"
        for cast in casts
        if "to=f32" not in cast
        for flag in ("true", "false")
        for mode in ("rn", "rz")
    ]
    each = warm(many, "--compiler", "hiprtc", "--jobs", "2")[0] / len(many) * 1000
    yield Row(
        "warm a cast's variants, 2 workers", stock.name, "ms", each, statistics.mean(theirs), 10
    )

    floor = statistics.median(stock.compile_empty_kernel() for _ in range(5)) * 1000
    note(f"{stock.name}'s ms on an empty kernel with no header: {floor:.0f}")
    print_profile(casts[0])
    print_profile(norms[0])
