"""The GPU suite's measurements. They run in a GpuProcess."""

import statistics
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import Any

import torch
from report import Row, against_best, describe, note
from torch_peers import Work, cast_work, check_same_work, row_work

import wavecast

COLUMN_SUMS = "sum down columns"
Peer = Callable[[Any, Any, Any], Any]


def all_work(fp8: Any) -> dict[str, Work]:
    sums = Work(lambda x, w, r: wavecast.reduce("sum", x, 0), lambda x, w, r: x.sum(0))
    return {**row_work(fp8), "cast": cast_work(fp8), COLUMN_SUMS: sums}


@cache
def native_fp8() -> Any:
    return wavecast.cast(torch.zeros(16, device="cuda"), "fp8").dtype


@lru_cache(maxsize=4)
def operands(rows: int, width: int) -> tuple[Any, Any, Any]:
    """x, a weight and a residual."""
    torch.manual_seed(1)
    normal = partial(torch.randn, dtype=torch.bfloat16, device="cuda")
    return normal(rows, width).mul_(2), normal(width), normal(rows, width)


def microseconds(work: Callable[[], object], calls: int) -> float:
    """The GPU time of one call, from replays of a graph of `calls` calls, so without host time."""
    work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(calls):
            work()
    # The first replay uploads the graph. The rest are queued with no wait between them, so that the
    # GPU does not idle while each is launched.
    graph.replay()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(10)]
    events[0].record()
    for event in events[1:]:
        graph.replay()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in pairwise(events)) * 1000 / calls)


def check_device() -> None:
    """Raises after a sticky fault, or a capture that was left open."""
    microseconds(partial(torch.zeros, 16, device="cuda"), 1)


def device_name() -> str | None:
    return torch.cuda.get_device_name() if torch.cuda.is_available() else None


def copy_microseconds(moved: int) -> float:
    """The time to read and write `moved` bytes in all, by memcpy or a kernel: the faster one."""
    source = torch.randint(2**31 - 1, (moved // 32 * 4,), dtype=torch.int32, device="cuda")
    result = torch.empty_like(source)
    copies = partial(result.copy_, source), partial(torch.bitwise_not, source, out=result)
    return min(microseconds(copy, 4) for copy in copies)


def beside_copy(label: str, name: str, rows: int, width: int) -> Row:
    work, given = all_work(native_fp8())[name], operands(rows, width)
    costs = {
        "wavecast": microseconds(partial(work.ours, *given), 4),
        "a copy": copy_microseconds(work.bytes_moved(given[0], work.ours(*given))),
    }
    return against_best(label, costs, "us", 0.9)


@cache
def compiled_peers(name: str) -> dict[str, Peer]:
    from torch._inductor import config as inductor_config
    from triton_kernels import launchers

    # With one kernel to compile at a time, a pool of compilers only takes seconds to start.
    inductor_config.compile_threads = 1
    # With fullgraph, a graph break or too many recompiles raises instead of falling back to eager.
    peers = {"torch.compile": torch.compile(all_work(native_fp8())[name].theirs, fullgraph=True)}
    in_triton = launchers(native_fp8()).get(name)
    return peers | ({"Triton": in_triton} if in_triton else {})


def beside_kernels(label: str, name: str, rows: int, width: int) -> Row:
    work, given = all_work(native_fp8())[name], operands(rows, width)
    calls, ours = 4 if rows > 1000 else 50, work.ours(*given)
    check_same_work(name, ours, work.theirs(*given))
    costs = {
        "wavecast": microseconds(partial(work.ours, *given), calls),
        "PyTorch": microseconds(partial(work.theirs, *given), calls),
    }
    peers = compiled_peers(name)
    # As in an inference engine, one compile serves every count of rows.
    for tensor in (given[0], given[2]):
        torch._dynamo.maybe_mark_dynamic(tensor, 0)
    for who, peer in list(peers.items()):
        try:
            check_same_work(name, ours, peer(*given))
        except Exception as error:  # For example, Triton has no e4m3fn before sm_89.
            note(f"{label}: {who} is left out: {describe(error)}")
            del peers[who]
        else:
            costs[who] = microseconds(partial(peer, *given), calls)
    return against_best(label, costs, "us", 1)
