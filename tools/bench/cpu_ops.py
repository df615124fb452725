"""CPU kernels on one thread, called from Python, beside PyTorch, ml_dtypes and ONNX Runtime."""

import ctypes
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import torch
from report import Row, against_best, mean_row, seconds
from torch_peers import E4M3FN, check_same_work, row_work

import wavecast

SHAPE = (512, 4096)
# For casts again, where the caches are too small.
LARGE_SHAPE = (8192, 4096)
ROUNDS = 25


def in_turn(contenders: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Median microseconds. Each is timed after a run of its own, so that none depends on what its
    neighbour left in the caches."""
    rounds = [
        [[seconds(work), seconds(work)][1] for work in contenders.values()] for _ in range(ROUNDS)
    ]
    columns = zip(*rounds, strict=True)
    return {
        name: statistics.median(times) * 1e6
        for name, times in zip(contenders, columns, strict=True)
    }


def keep_freed_memory() -> None:
    """Otherwise each result is mapped anew, and page faults are most of what is timed."""
    trim_threshold, mmap_max = -1, -4
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(mmap_max, 0)


def onnx_cast(x: Any, out: Any) -> Callable[[], object]:
    name, code = {torch.float16: ("float16", 10), torch.bfloat16: ("bfloat16", 16)}[out.dtype]
    header = '<ir_version: 10, opset_import: ["": 21]>'
    model = onnx.parser.parse_model(
        f"{header} g (float[M, N] x) => ({name}[M, N] y) {{ y = Cast<to = {code}>(x) }}"
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.data_ptr())
    binding.bind_output("y", "cpu", 0, code, x.shape, out.data_ptr())
    return partial(session.run_with_iobinding, binding)


def compiled_copy(x: Any, out: Any) -> Callable[[], object]:
    return partial(torch.compile(lambda x, out: out.copy_(x), dynamic=False), x, out)


def time_casts(x: Any, out: Any, peers: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Each peer writes to `out`, and must give wavecast's bits."""
    ours = wavecast.cast(x, out.dtype).view(torch.uint8)
    for name, work in peers.items():
        out.zero_()
        work()
        if not torch.equal(out.view(torch.uint8), ours):
            raise RuntimeError(f"{name} casts to {out.dtype} differently")
    return in_turn({"wavecast": partial(wavecast.cast, x, out=out), **peers})


def casts(x: Any) -> Iterator[Row]:
    out = torch.empty_like(x, dtype=E4M3FN)
    in_numpy = out.view(torch.uint8).numpy().view(ml_dtypes.float8_e4m3fn)
    fp8_peers: list[tuple[str, Callable[[], object], float | None]] = [
        ("PyTorch", partial(out.copy_, x), 2),
        ("torch.compile", compiled_copy(x, out), None),
        ("ml_dtypes", partial(np.copyto, in_numpy, x.numpy(), "unsafe"), 15),
    ]
    for peer, work, target in fp8_peers:
        costs = time_casts(x, out, {peer: work})
        yield against_best(f"CPU, f32 to e4m3fn, {len(x)} rows", costs, "us", target)
    costs = in_turn({"wavecast": partial(wavecast.cast, x, out=out), "only reading x": x.sum})
    yield against_best(f"CPU, f32 to e4m3fn, {len(x)} rows", costs, "us", None)
    for name, dtype in [("f16", torch.float16), ("bf16", torch.bfloat16)]:
        out = torch.empty_like(x, dtype=dtype)
        peers: dict[str, Callable[[], object]] = {
            "PyTorch": partial(out.copy_, x),
            "torch.compile": compiled_copy(x, out),
            "ONNX Runtime": onnx_cast(x, out),
        }
        costs = time_casts(x, out, peers)
        yield against_best(f"CPU, f32 to {name}, {len(x)} rows", costs, "us", 1)


def row_ops(x: Any) -> Iterator[Row]:
    weight, results = x[0].clone(), []
    for name, (ours, theirs) in row_work(E4M3FN).items():
        functions = {"wavecast": ours, "PyTorch": theirs, "torch.compile": torch.compile(theirs)}
        for function in functions.values():
            check_same_work(name, ours(x, weight), function(x, weight))
        costs = in_turn({who: partial(function, x, weight) for who, function in functions.items()})
        results.append(against_best(f"CPU, {name}", costs, "us", 1))
        yield results[-1]
    yield mean_row("CPU, geometric mean of the row ops", results, 1.5)


def functions(x: Any) -> Iterator[Row]:
    for name, theirs in [
        ("exp", torch.exp),
        ("tanh", torch.tanh),
        ("gelu", torch.nn.functional.gelu),
    ]:
        check_same_work(name, wavecast.math(name, x), theirs(x))
        costs = in_turn(
            {"wavecast": partial(wavecast.math, name, x), "PyTorch": partial(theirs, x)}
        )
        yield against_best(f"CPU, bf16 {name}", costs, "us", 1)


def single_rows(x: Any) -> Iterator[Row]:
    """Here the call from Python is most of the time."""
    out = torch.empty_like(x, dtype=E4M3FN)
    costs = time_casts(x, out, {"PyTorch": partial(out.copy_, x)})
    yield against_best("CPU, f32 to e4m3fn, 1 row", costs, "us", None)
    x, work = x.bfloat16(), row_work(E4M3FN)
    for name in ("fused rmsnorm", "softmax"):
        ours, theirs = (partial(function, x, x[0]) for function in work[name])
        costs = in_turn({"wavecast": ours, "PyTorch": theirs})
        yield against_best(f"CPU, {name}, 1 row", costs, "us", None)


def rows() -> Iterator[Row]:
    keep_freed_memory()
    torch.set_num_threads(1)
    wavecast.configure(cpu_threads=1)
    x = 2 * torch.randn(SHAPE, generator=torch.Generator().manual_seed(1))
    yield from casts(x)
    yield from casts(x.repeat(LARGE_SHAPE[0] // SHAPE[0], 1))
    yield from row_ops(x.bfloat16())
    yield from functions(x.bfloat16())
    yield from single_rows(x[:1])
