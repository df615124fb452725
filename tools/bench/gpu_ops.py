"""GPU kernels, on ROCm or CUDA, beside a copy, PyTorch, torch.compile and Triton."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from report import MACHINE, Row, against_best, mean_row, note
from torch_peers import Work, check_same_work, listed, row_work

import wavecast

WIDTH = 7168
ROW_COUNTS = (1, 16, 256, 8192)
# Far more than a GPU's caches hold.
LARGE_ROWS = 65536


def all_work(fp8: Any) -> dict[str, Work]:
    return {
        "cast": Work(lambda x, w: wavecast.cast(x, fp8), lambda x, w: x.to(fp8)),
        **row_work(fp8),
    }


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


def beside_copy(x: Any, weight: Any, fp8: Any) -> Iterator[Row]:
    for name, (ours, _) in all_work(fp8).items():
        moved = x.nbytes + sum(each.nbytes for each in listed(ours(x, weight)))
        source = x.view(-1).view(torch.uint8)[: moved // 2 // 16 * 16]
        copy = partial(torch.empty_like(source).copy_, source)
        costs = {
            "wavecast": microseconds(partial(ours, x, weight), 2),
            "a copy": microseconds(copy, 2),
        }
        yield against_best(f"GPU, {name}, {len(x)} rows", costs, "us", 0.9)


def beside_kernels(large: Any, weight: Any, fp8: Any) -> Iterator[Row]:
    from triton_kernels import launchers

    results, in_triton = [], launchers(fp8)
    for name, (ours, theirs) in all_work(fp8).items():
        peers = {"PyTorch": theirs, "torch.compile": torch.compile(theirs, dynamic=False)}
        peers |= {"Triton": in_triton[name]} if name in in_triton else {}
        for x in (large[:count] for count in ROW_COUNTS):
            costs = {"wavecast": microseconds(partial(ours, x, weight), 20)}
            for who, peer in list(peers.items()):
                try:
                    theirs_gives = peer(x, weight)
                except Exception as error:  # Triton has no e4m3fn before sm_89, for one.
                    note(f"GPU, {name}: {who} is left out: {str(error).strip().splitlines()[-1:]}")
                    del peers[who]
                    continue
                check_same_work(name, ours(x, weight), theirs_gives)
                costs[who] = microseconds(partial(peer, x, weight), 20)
            results.append(against_best(f"GPU, {name}, {len(x)} rows", costs, "us", 1))
            yield results[-1]
    yield mean_row("GPU, geometric mean of those", results, 1.2)


def rows() -> Iterator[Row]:
    if not torch.cuda.is_available():
        note("GPU: not measured, since PyTorch finds none")
        return
    MACHINE.update(gpu=torch.cuda.get_device_name(), torch=torch.__version__)
    note(f"GPU: {MACHINE['gpu']}")
    torch.manual_seed(1)
    x = 2 * torch.randn(LARGE_ROWS, WIDTH, dtype=torch.bfloat16, device="cuda")
    weight = x[0].clone()
    # The GPU's own flavour.
    fp8 = wavecast.cast(weight, "fp8").dtype
    yield from beside_copy(x, weight, fp8)
    yield from beside_kernels(x, weight, fp8)
