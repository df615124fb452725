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


def to_fp8_groups(x: Any, fp8: Any) -> Any:
    groups, largest = x.float().unflatten(-1, (-1, 128)), torch.finfo(fp8).max
    scales = groups.abs().amax(-1, keepdim=True).clamp(min=1e-10) / largest
    return (groups / scales).clamp(-largest, largest).to(fp8).flatten(-2), scales.squeeze(-1)


def to_fp4(x: Any) -> Any:
    """Rounds to e2m1, to nearest even, and packs two codes in each byte."""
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
    global_scale = amax.max() / (6 * 448)
    scales = (amax / 6 / global_scale).clamp(2**-6, 448).to(E4M3FN)
    return (
        to_fp4(blocks * (1 / global_scale / scales.float())).flatten(-2),
        scales.squeeze(-1),
        global_scale,
    )


def gated(activation: Callable[[Any], Any], x: Any) -> Any:
    gate, up = x.chunk(2, -1)
    return activation(gate) * up


def rmsnorm_to_fp8(x: Any, weight: Any, fp8: Any) -> Any:
    return to_fp8_tokens(functional.rms_norm(x, weight.shape, weight, 1e-6), fp8)


def add_rmsnorm_to_fp8(x: Any, weight: Any, residual: Any, fp8: Any) -> Any:
    total = x + residual
    return *rmsnorm_to_fp8(total, weight, fp8), total


class Work(NamedTuple):
    """One op in wavecast (`ours`) and in PyTorch (`theirs`).

    Each takes x, a weight and a residual. `ours` also takes `out=`.
    """

    ours: Callable[..., Any]
    theirs: Callable[[Any, Any, Any], Any]
    # The bytes read, in multiples of x's size. A residual adds one, and so does the pass in which
    # NVFP4 finds its global scale.
    reads: int = 1

    def bytes_moved(self, x: Any, results: Any) -> int:
        return int(self.reads * x.nbytes + sum(each.nbytes for each in listed(results)))


def cast_work(fp8: Any) -> Work:
    return Work(lambda x, w, r, **out: wavecast.cast(x, fp8, **out), lambda x, w, r: x.to(fp8))


def row_work(fp8: Any) -> dict[str, Work]:
    """The row ops, for bf16 inputs. Those that matter most to an inference engine come first."""
    return {
        "residual rmsnorm, token fp8": Work(
            lambda x, w, r, **out: wavecast.rmsnorm(
                x, w, residual=r, scheme="token", to=fp8, **out
            ),
            lambda x, w, r: add_rmsnorm_to_fp8(x, w, r, fp8),
            reads=2,
        ),
        "group fp8": Work(
            lambda x, w, r, **out: wavecast.quantize(x, "group", fp8, **out),
            lambda x, w, r: to_fp8_groups(x, fp8),
        ),
        "silu_mul, group fp8": Work(
            lambda x, w, r, **out: wavecast.silu_mul(x, scheme="group", to=fp8, **out),
            lambda x, w, r: to_fp8_groups(gated(functional.silu, x), fp8),
        ),
        "MXFP4": Work(
            lambda x, w, r, **out: wavecast.quantize(x, "mx", "e2m1", **out),
            lambda x, w, r: to_mx(x),
        ),
        "rmsnorm, token fp8": Work(
            lambda x, w, r, **out: wavecast.rmsnorm(x, w, scheme="token", to=fp8, **out),
            lambda x, w, r: rmsnorm_to_fp8(x, w, fp8),
        ),
        "token fp8": Work(
            lambda x, w, r, **out: wavecast.quantize(x, "token", fp8, **out),
            lambda x, w, r: to_fp8_tokens(x, fp8),
        ),
        "silu_mul": Work(
            lambda x, w, r, **out: wavecast.silu_mul(x, **out),
            lambda x, w, r: gated(functional.silu, x),
        ),
        "NVFP4": Work(
            lambda x, w, r, **out: wavecast.quantize(x, "nvfp4", **out),
            lambda x, w, r: to_nvfp4(x),
            reads=2,
        ),
        "softmax": Work(
            lambda x, w, r, **out: wavecast.softmax(x, **out), lambda x, w, r: x.softmax(-1)
        ),
        "gelu_mul": Work(
            lambda x, w, r, **out: wavecast.gelu_mul(x, **out),
            lambda x, w, r: gated(functional.gelu, x),
        ),
        "rmsnorm": Work(
            lambda x, w, r, **out: wavecast.rmsnorm(x, w, **out),
            lambda x, w, r: functional.rms_norm(x, w.shape, w, 1e-6),
        ),
    }


def listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple) else [results]


def check_same_work(name: str, ours: Any, theirs: Any) -> None:
    """Raises unless a peer's results are close to wavecast's. A peer rounds at other steps."""
    for mine, other in zip(listed(ours), listed(theirs), strict=True):
        if mine.element_size() == 1:
            is_same = (mine.view(torch.uint8) == other.view(torch.uint8)).float().mean() > 0.9
        else:
            is_same = torch.allclose(mine.float(), other.float(), rtol=0.02, atol=1e-4)
        if not is_same:
            raise RuntimeError(f"{name}: the peer computes something else")
