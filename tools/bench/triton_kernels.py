"""Plain Triton kernels, as its tutorials write them: one program for each row, or block."""

from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit
def cast(x: tl.tensor, y: tl.tensor, count: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, tl.load(x + at, at < count).to(y.dtype.element_ty), at < count)


@triton.jit
def quantize(
    x: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    scales: tl.tensor,
    width: tl.tensor,
    block: tl.constexpr,
    normalises: tl.constexpr,
    largest: tl.constexpr,
) -> None:
    row, column = tl.program_id(0), tl.arange(0, block)
    inside = column < width
    values = tl.load(x + row * width + column, inside, 0).to(tl.float32)
    if normalises:
        values *= tl.rsqrt(tl.sum(values * values) / width + 1e-6)
        values *= tl.load(weight + column, inside, 0).to(tl.float32)
        values = values.to(tl.bfloat16).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(values)) / largest, 1 / (largest * 512))
    tl.store(y + row * width + column, (values / scale).to(y.dtype.element_ty), inside)
    tl.store(scales + row, scale)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, width: tl.tensor, block: tl.constexpr) -> None:
    column = tl.arange(0, block)
    at, inside = tl.program_id(0) * width + column, column < width
    values = tl.load(x + at, inside, -float("inf")).to(tl.float32)
    powers = tl.exp(values - tl.max(values))
    tl.store(y + at, (powers / tl.sum(powers)).to(y.dtype.element_ty), inside)


def _cast(x: Any, fp8: Any) -> Any:
    y = torch.empty_like(x, dtype=fp8)
    cast[(triton.cdiv(x.numel(), 2048),)](x, y, x.numel(), 2048)
    return y


def _quantize(x: Any, weight: Any, normalises: bool, fp8: Any) -> Any:
    y, scales = torch.empty_like(x, dtype=fp8), x.new_empty((len(x), 1), dtype=torch.float32)
    constants = triton.next_power_of_2(x.shape[1]), normalises, torch.finfo(fp8).max
    quantize[(len(x),)](x, weight, y, scales, x.shape[1], *constants, num_warps=8)
    return y, scales


def _softmax(x: Any, weight: Any) -> Any:
    y = torch.empty_like(x)
    softmax[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]), num_warps=8)
    return y


def launchers(fp8: Any) -> dict[str, Callable[[Any, Any], Any]]:
    return {
        "cast": lambda x, weight: _cast(x, fp8),
        "token quantisation": lambda x, weight: _quantize(x, weight, False, fp8),
        "fused rmsnorm": lambda x, weight: _quantize(x, weight, True, fp8),
        "softmax": _softmax,
    }


def _for_gfx942(kernel: Any, types: dict[str, str], constants: dict[str, Any], warps: int) -> bytes:
    """It needs no GPU."""
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(types))}
    source = triton.compiler.ASTSource(
        kernel, types | dict.fromkeys(constants, "constexpr"), constants, aligned
    )
    target = triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
    options = {"num_warps": warps, "enable_fp_fusion": True}
    return bytes(triton.compile(source, target=target, options=options).asm["hsaco"])


def compile_quantize_for_gfx942(width: int, normalises: bool) -> bytes:
    types = {"x": "*bf16", "weight": "*bf16", "y": "*fp8e4b8", "scales": "*fp32", "width": "i32"}
    constants = {"block": width, "normalises": normalises, "largest": 240.0}
    return _for_gfx942(quantize, types, constants, 8)


def compile_softmax_for_gfx942(width: int) -> bytes:
    return _for_gfx942(softmax, {"x": "*bf16", "y": "*bf16", "width": "i32"}, {"block": width}, 8)


def compile_cast_for_gfx942(source: str, result: str, lanes: int) -> bytes:
    names = {"f32": "*fp32", "f16": "*fp16", "bf16": "*bf16", "fp8": "*fp8e4b8"}
    return _for_gfx942(
        cast, {"x": names[source], "y": names[result], "count": "i32"}, {"block": 256 * lanes}, 4
    )
