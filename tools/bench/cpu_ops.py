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


def casts(x: Any) -> Iterator[Row]:
    out = torch.empty_like(x, dtype=E4M3FN)
    in_numpy = out.view(torch.uint8).numpy().view(ml_dtypes.float8_e4m3fn)
    for peer, work, target in [
        ("PyTorch", partial(out.copy_, x), 2),
        ("ml_dtypes", partial(np.copyto, in_numpy, x.numpy(), "unsafe"), 15),
    ]:
        costs = in_turn({"wavecast": partial(wavecast.cast, x, out=out), peer: work})
        yield against_best(f"CPU, f32 to e4m3fn, {len(x)} rows", costs, "us", target)
    for name, dtype in [("f16", torch.float16), ("bf16", torch.bfloat16)]:
        out = torch.empty_like(x, dtype=dtype)
        costs = in_turn(
            {
                "wavecast": partial(wavecast.cast, x, out=out),
                "PyTorch": partial(out.copy_, x),
                "ONNX Runtime": onnx_cast(x, out),
            }
        )
        yield against_best(f"CPU, f32 to {name}, {len(x)} rows", costs, "us", 1)


def row_ops(x: Any) -> Iterator[Row]:
    weight, results = x[0].clone(), []
    for name, (ours, theirs) in row_work(E4M3FN).items():
        functions = {"wavecast": ours, "PyTorch": theirs, "torch.compile": torch.compile(theirs)}
        check_same_work(name, ours(x, weight), theirs(x, weight))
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
        costs = in_turn(
            {"wavecast": partial(wavecast.math, name, x), "PyTorch": partial(theirs, x)}
        )
        yield against_best(f"CPU, bf16 {name}", costs, "us", 1)


def rows() -> Iterator[Row]:
    keep_freed_memory()
    torch.set_num_threads(1)
    wavecast.configure(cpu_threads=1)
    x = 2 * torch.randn(SHAPE, generator=torch.Generator().manual_seed(1))
    yield from casts(x)
    yield from casts(x.repeat(LARGE_SHAPE[0] // SHAPE[0], 1))
    yield from row_ops(x.bfloat16())
    yield from functions(x.bfloat16())
