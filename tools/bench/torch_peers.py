"""The row ops, in wavecast and as they are written in PyTorch. Each allocates its results."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch.nn import functional

import wavecast

E4M3FN = torch.float8_e4m3fn


def to_fp8_tokens(x: Any, fp8: Any) -> Any:
    x, largest = x.float(), torch.finfo(fp8).max
    scales = (x.abs().amax(-1, keepdim=True) / largest).clamp(min=1 / (largest * 512))
    return (x / scales).clamp(-largest, largest).to(fp8), scales


def to_fp4(x: Any) -> Any:
    """Two to a byte, to nearest even."""
    magnitude = x.abs().clamp(max=6)
    codes = torch.where(
        magnitude < 2,
        (magnitude * 2).round(),
        torch.where(magnitude < 4, magnitude.round() + 2, (magnitude / 2).round() + 4),
    )
    codes = codes.to(torch.uint8) | (x < 0).to(torch.uint8) << 3
    return codes[..., ::2] | codes[..., 1::2] << 4


def to_mx(x: Any) -> Any:
    blocks = x.float().unflatten(-1, (-1, 32))
    exponents = ((blocks.abs().amax(-1, keepdim=True).view(torch.int32) >> 23) - 2).clamp(min=0)
    factors = ((254 - exponents) << 23).view(torch.float32)
    return to_fp4(blocks * factors).flatten(-2), exponents.to(torch.uint8).squeeze(-1)


def to_nvfp4(x: Any) -> Any:
    blocks = x.float().unflatten(-1, (-1, 16))
    amax = blocks.abs().amax(-1, keepdim=True)
    overall = amax.max() / (6 * 448)
    scales = (amax / 6 / overall).clamp(2**-6, 448).to(E4M3FN)
    return to_fp4(blocks * (1 / overall / scales.float())).flatten(-2), scales.squeeze(-1), overall


def silu_mul(x: Any) -> Any:
    gate, up = x.chunk(2, -1)
    return functional.silu(gate) * up


class Work(NamedTuple):
    ours: Callable[[Any, Any], Any]
    theirs: Callable[[Any, Any], Any]


def row_work(fp8: Any) -> dict[str, Work]:
    """On bf16 rows, and a weight."""
    return {
        "token quantisation": Work(
            lambda x, w: wavecast.quantize(x, "token", fp8), lambda x, w: to_fp8_tokens(x, fp8)
        ),
        "MX quantisation": Work(
            lambda x, w: wavecast.quantize(x, "mx", "e2m1"), lambda x, w: to_mx(x)
        ),
        "NVFP4 quantisation": Work(
            lambda x, w: wavecast.quantize(x, "nvfp4"), lambda x, w: to_nvfp4(x)
        ),
        "fused rmsnorm": Work(
            lambda x, w: wavecast.rmsnorm(x, w, scheme="token", to=fp8),
            lambda x, w: to_fp8_tokens(functional.rms_norm(x, w.shape, w, 1e-6), fp8),
        ),
        "softmax": Work(lambda x, w: wavecast.softmax(x), lambda x, w: x.softmax(-1)),
        "silu_mul": Work(lambda x, w: wavecast.silu_mul(x), lambda x, w: silu_mul(x)),
    }


def listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple) else [results]


def check_same_work(name: str, ours: Any, theirs: Any) -> None:
    """A peer rounds in other places, but has to give about the same."""
    for mine, other in zip(listed(ours), listed(theirs), strict=True):
        if mine.element_size() == 1:
            is_same = (mine.view(torch.uint8) == other.view(torch.uint8)).float().mean() > 0.9
        else:
            is_same = torch.allclose(mine.float(), other.float(), rtol=0.02, atol=1e-4)
        if not is_same:
            raise RuntimeError(f"{name}: the peer computes something else")
