"""Times `wavecast run` on a file, and on one ten times as large that exceeds a memory limit."""

import os
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from report import COMMAND, Row, seconds

SPECS = ["cast to=e4m3fn", "quantize scheme=mx to=e2m1", "softmax to=f16"]
BLOCK = np.random.default_rng(1).standard_normal((4096, 4096), np.float32)
MEMORY_LIMIT = 192 << 20


def nanoseconds_per_element(spec: str, source: Path, count: int) -> float:
    command: list[str | Path] = [
        COMMAND,
        "run",
        *spec.split(),
        "--target",
        "cpu",
        "--in",
        source,
        "--out",
        source.with_suffix(".safetensors"),
    ]
    # An untimed run with no memory limit puts the kernel in the cache.
    subprocess.run(command, check=True, capture_output=True)

    def run() -> None:
        subprocess.run(
            command,
            check=True,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(
                resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT)
            ),
        )

    return min(seconds(run) for _ in range(2)) / count * 1e9


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        files = {times: Path(folder) / f"{times}.npy" for times in (1, 10)}
        for times, path in files.items():
            np.save(path, np.tile(BLOCK, (times, 1)))
        os.sync()
        for spec in SPECS:
            usual, large = (
                nanoseconds_per_element(spec, path, times * BLOCK.size)
                for times, path in files.items()
            )
            yield Row(f"run {spec}, 640 MiB", "64 MiB", "ns", large, usual, 0.8)
