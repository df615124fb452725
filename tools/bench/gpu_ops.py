"""GPU kernels, on ROCm or CUDA, beside a copy, PyTorch, torch.compile and Triton."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from report import Row, against_best, mean_row, note
from torch_peers import FP8, ROW_OPS, Work, check_same_work, listed

import wavecast

WIDTH = 7168
ROW_COUNTS = (1, 16, 256, 8192)
# Far more than a GPU's caches hold.
LARGE_ROWS = 65536
OPS = {"cast": Work(lambda x, w: wavecast.cast(x, FP8), lambda x, w: x.to(FP8)), **ROW_OPS}


def microseconds(work: Callable[[], object], calls: int) -> float:
    """Replays of a graph, so that the host's time does not count."""
    work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            work()
    times = []
    for _ in range(9):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1000 / calls)
    return float(statistics.median(times))


def beside_copy(x: Any, weight: Any) -> Iterator[Row]:
    for name, (ours, _) in OPS.items():
        moved = x.nbytes + sum(each.nbytes for each in listed(ours(x, weight)))
        source = x.view(-1).view(torch.uint8)[: moved // 2 // 16 * 16]
        copy = partial(torch.empty_like(source).copy_, source)
        costs = {
            "wavecast": microseconds(partial(ours, x, weight), 2),
            "a copy": microseconds(copy, 2),
        }
        yield against_best(f"GPU, {name}, {len(x)} rows", costs, "us", 0.9)


def beside_kernels(large: Any, weight: Any) -> Iterator[Row]:
    from triton_kernels import LAUNCHERS

    results = []
    for name, (ours, theirs) in OPS.items():
        functions = {
            "wavecast": ours,
            "PyTorch": theirs,
            "torch.compile": torch.compile(theirs, dynamic=False),
        }
        functions |= {"Triton": LAUNCHERS[name]} if name in LAUNCHERS else {}
        for x in (large[:count] for count in ROW_COUNTS):
            for function in functions.values():
                check_same_work(name, ours(x, weight), function(x, weight))
            costs = {
                who: microseconds(partial(function, x, weight), 20)
                for who, function in functions.items()
            }
            results.append(against_best(f"GPU, {name}, {len(x)} rows", costs, "us", 1))
            yield results[-1]
    yield mean_row("GPU, geometric mean of those", results, 1.2)


def rows() -> Iterator[Row]:
    if not torch.cuda.is_available():
        note("GPU: not measured, since PyTorch finds none")
        return
    note(f"GPU: {torch.cuda.get_device_name()}")
    torch.manual_seed(1)
    x = 2 * torch.randn(LARGE_ROWS, WIDTH, dtype=torch.bfloat16, device="cuda")
    weight = x[0].clone()
    yield from beside_copy(x, weight)
    yield from beside_kernels(x, weight)
