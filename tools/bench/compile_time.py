"""Times cold compiles for gfx942, compared with stock hipRTC and Triton."""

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
from report import COMMAND, Result, Row, attempt, note, seconds
from stock_hiprtc import StockHiprtc

CASTS = list(itertools.permutations(stock_hiprtc.TYPES, 2))
CAST_SPECS = [f"cast from={source} to={result}" for source, result in CASTS]
# Each has another min_amax, so that none is a cache hit.
NORM_SPECS = [
    f"rmsnorm from=bf16 residual=true scheme=token to=fp8 min_amax={floor}"
    for floor in range(1, 13)
]


def warm(specs: list[str], *flags: str) -> tuple[float, list[float]]:
    """Runs `wavecast warm` on an empty cache.

    Returns its total seconds, and the compile time in ms of each contiguous or aligned variant.
    """
    with tempfile.TemporaryDirectory() as folder:
        lines = "\n".join(
            json.dumps(dict(each.split("=") for each in f"op={spec}".split())) for spec in specs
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
    times = re.findall(r"\[(?:contiguous|aligned)[^]]*\].* in (\d+) ms", result.stderr)
    return json.loads(result.stdout)["seconds"], [float(each) for each in times]


def on_a_running_worker(specs: list[str], compiler: str) -> float:
    """Milliseconds per compile. The median discounts the first, which also starts the worker."""
    return statistics.median(warm(specs, "--compiler", compiler, "--jobs", "1")[1])


def per_spec_on_two_workers(specs: list[str]) -> float:
    """Milliseconds per spec, including all its variants and the time to start the workers."""
    return warm(specs, "--compiler", "hiprtc", "--jobs", "2")[0] / len(specs) * 1000


def triton_milliseconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TRITON_CACHE_DIR"] = folder
        from triton_kernels import compile_row_kernel

        compile_norm = partial(compile_row_kernel, "residual rmsnorm, token fp8", "gfx942")
        # The first compile also initialises Triton, so its time is dropped.
        times = [seconds(partial(compile_norm, 2**n)) for n in range(10, 15)]
        del os.environ["TRITON_CACHE_DIR"]
    return statistics.median(times[1:]) * 1000


def casts(stock: StockHiprtc) -> Iterator[Row]:
    theirs = statistics.median(stock.compile(stock_hiprtc.cast(*pair))[1] for pair in CASTS) * 1000
    for compiler in ("hiprtc", "clang"):
        ours = on_a_running_worker(CAST_SPECS, compiler)
        yield Row(f"compile a cast, {compiler}", stock.name, "ms", ours, theirs, 10)
    many = [
        f"{cast} saturate={flag} round={mode}"
        for cast in CAST_SPECS
        if "to=f32" not in cast
        for flag in ("true", "false")
        for mode in ("rn", "rz")
    ]
    ours = per_spec_on_two_workers(many)
    yield Row("warm a cast's variants, 2 workers", stock.name, "ms", ours, theirs, 10)


def norms(stock: StockHiprtc) -> Iterator[Row]:
    theirs = statistics.median(stock.compile(stock_hiprtc.NORM)[1] for _ in range(5)) * 1000
    ours = on_a_running_worker(NORM_SPECS[:5], "hiprtc")
    yield Row("compile the fused norm, hiprtc", stock.name, "ms", ours, theirs, 5)
    yield Row("compile the fused norm, hiprtc", "Triton", "ms", ours, triton_milliseconds(), 2)
    ours = per_spec_on_two_workers(NORM_SPECS)
    yield Row("warm a fused norm's variants, 2 workers", stock.name, "ms", ours, theirs, 1.5)


def map_milliseconds_per_term(terms: int) -> float:
    sums = ("+".join(f"exp(x*{i}.{last})" for i in range(terms)) for last in (125, 25, 5))
    specs = [f"map from=f32 expr={each}" for each in sums]
    return on_a_running_worker(specs, "hiprtc") / terms


def maps() -> Iterator[Row]:
    """Checks that compile time is linear in an expression's length.

    Linear time gives a ratio of 1 or more, and quadratic time 1/8. The target allows for noise.
    """
    short, long = (map_milliseconds_per_term(terms) for terms in (8, 64))
    yield Row("compile a map of 64 terms, per term", "one of 8 terms", "ms", long, short, 0.8)


def rows() -> Iterator[Result]:
    stock = StockHiprtc()
    yield from attempt("compile casts", casts, stock)
    yield from attempt("compile fused norms", norms, stock)
    yield from attempt("compile maps", maps)

    floor = statistics.median(stock.compile_empty_kernel() for _ in range(5)) * 1000
    note(f"{stock.name}'s ms on an empty kernel with no header: {floor:.0f}")
    print_profile(CAST_SPECS[0])
    print_profile(NORM_SPECS[0])
