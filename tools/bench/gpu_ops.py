"""Times GPU kernels on ROCm or CUDA, compared with a copy, PyTorch, torch.compile and Triton."""

import time
from collections.abc import Iterator
from contextlib import closing

import gpu_timing
from gpu_process import Case, GpuProcess
from gpu_timing import COLUMN_SUMS, beside_copy, beside_kernels
from report import MACHINE, Result, Row, Skipped, mean_row, note
from torch_peers import E4M3FN, row_work

WIDTH = 7168
# Far more than a GPU's caches hold.
LARGE_ROWS = 65536
# torch.compile tunes for the first count. The last is 2, since 1 would make it recompile.
ROW_COUNTS = (8192, 256, 16, 2)
# No measurement starts once the suite has run this long.
TIME_LIMIT_SECONDS = 85


def cases() -> list[Case]:
    """The most valuable cases come first, since time may run out."""
    names = [*row_work(E4M3FN), "cast"]
    return [
        *(Case(beside_copy, name, LARGE_ROWS, WIDTH) for name in names),
        Case(beside_copy, COLUMN_SUMS, 2**20, 64),
        Case(beside_copy, COLUMN_SUMS, 8192, 4096),
        Case(beside_copy, "softmax", 2**18, 1001),
        Case(beside_copy, "softmax", 2048, 128256),
        *(Case(beside_copy, name, LARGE_ROWS, 4096) for name in names),
        *(Case(beside_kernels, name, rows, WIDTH) for name in names for rows in ROW_COUNTS),
    ]


def rows() -> Iterator[Result]:
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    with closing(GpuProcess(gpu_timing.check_device)) as process:
        name = process.call(gpu_timing.device_name)
        if not name:
            note("GPU: not measured, since PyTorch finds none")
            return
        MACHINE.update(gpu=name)
        note(f"GPU: {name}")
        beside_peers = []
        for case in cases():
            if time.monotonic() > deadline:
                yield Skipped(case.label, f"the suite's {TIME_LIMIT_SECONDS} s were spent")
                continue
            result = process.measure(case)
            if case.measure is beside_kernels and isinstance(result, Row):
                beside_peers.append(result)
            yield result
    if beside_peers:
        yield mean_row(f"GPU, geometric mean of those {len(beside_peers)}", beside_peers, 1.2)
