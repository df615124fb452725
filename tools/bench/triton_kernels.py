"""Plain Triton kernels, as its tutorials write them: one program for each row, or block."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl


@triton.jit
def cast(x: tl.tensor, y: tl.tensor, count: tl.tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + at, tl.load(x + at, at < count).to(y.dtype.element_ty), at < count)


@triton.jit
def quantize_tokens(
    x: tl.tensor,
    weight: tl.tensor,
    residual: tl.tensor,
    y: tl.tensor,
    scales: tl.tensor,
    total: tl.tensor,
    width: tl.tensor,
    block: tl.constexpr,
    largest: tl.constexpr,
    normalises: tl.constexpr,
    adds: tl.constexpr,
) -> None:
    row, column = tl.program_id(0), tl.arange(0, block)
    at, inside = row * width + column, column < width
    values = tl.load(x + at, inside, 0).to(tl.float32)
    if adds:
        values += tl.load(residual + at, inside, 0).to(tl.float32)
        tl.store(total + at, values.to(tl.bfloat16), inside)
    if normalises:
        values *= tl.rsqrt(tl.sum(values * values) / width + 1e-6)
        values *= tl.load(weight + column, inside, 0).to(tl.float32)
        values = values.to(tl.bfloat16).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(values)) / largest, 1 / (largest * 512))
    tl.store(y + at, (values / scale).to(y.dtype.element_ty), inside)
    tl.store(scales + row, scale)


@triton.jit
def quantize_groups(
    x: tl.tensor,
    y: tl.tensor,
    scales: tl.tensor,
    width: tl.tensor,
    block: tl.constexpr,
    largest: tl.constexpr,
    gates: tl.constexpr,
) -> None:
    """`width` is y's. With `gates` it quantises silu_mul of x's halves."""
    row, group = tl.program_id(0), tl.arange(0, block // 128)
    column = group[:, None] * 128 + tl.arange(0, 128)[None, :]
    inside = column < width
    if gates:
        gate = tl.load(x + 2 * row * width + column, inside, 0).to(tl.float32)
        up = tl.load(x + (2 * row + 1) * width + column, inside, 0).to(tl.float32)
        values = (gate * tl.sigmoid(gate) * up).to(tl.bfloat16).to(tl.float32)
    else:
        values = tl.load(x + row * width + column, inside, 0).to(tl.float32)
    scale = tl.maximum(tl.max(tl.abs(values), 1), 1e-10) / largest
    tl.store(y + row * width + column, (values / scale[:, None]).to(y.dtype.element_ty), inside)
    tl.store(scales + row * (width // 128) + group, scale, group < width // 128)


@triton.jit
def quantize_mxfp4(
    x: tl.tensor, y: tl.tensor, scales: tl.tensor, width: tl.tensor, block: tl.constexpr
) -> None:
    row, group = tl.program_id(0), tl.arange(0, block // 32)
    inside = group < width // 32
    at = row * (width // 32) + group
    values = tl.load(x + at[:, None] * 32 + tl.arange(0, 32)[None, :], inside[:, None], 0)
    values = values.to(tl.float32)
    amax = tl.max(tl.abs(values), 1)
    exponent = tl.maximum((amax.to(tl.int32, bitcast=True) >> 23) - 2, 0)
    values *= ((254 - exponent) << 23).to(tl.float32, bitcast=True)[:, None]
    # Triton has no fp4 type. Adding 2^22 rounds subnormals, and an integer carry rounds normals.
    magnitude = tl.minimum(tl.abs(values), 6.0)
    bits = magnitude.to(tl.int32, bitcast=True)
    subnormal = (magnitude + 4194304.0).to(tl.int32, bitcast=True) & 7
    normal = (bits + (0x1FFFFF - (126 << 23)) + ((bits >> 22) & 1)) >> 22
    sign = (values.to(tl.int32, bitcast=True) >> 28) & 8
    codes = tl.where(magnitude < 1, subnormal, normal) | sign
    low, high = tl.split(tl.reshape(codes, (block // 32, 16, 2)))
    pairs = (low | (high << 4)).to(tl.uint8)
    tl.store(y + at[:, None] * 16 + tl.arange(0, 16)[None, :], pairs, inside[:, None])
    tl.store(scales + at, exponent.to(tl.uint8), inside)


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


def _tokens(x: Any, weight: Any, residual: Any, fp8: Any, normalises: bool, adds: bool) -> Any:
    y, scales = torch.empty_like(x, dtype=fp8), x.new_empty((len(x), 1), dtype=torch.float32)
    total, width = torch.empty_like(x) if adds else x, x.shape[1]
    constants = triton.next_power_of_2(width), torch.finfo(fp8).max, normalises, adds
    tensors = x, weight, residual, y, scales, total
    quantize_tokens[(len(x),)](*tensors, width, *constants, num_warps=8)
    return (y, scales, total) if adds else (y, scales)


def _groups(x: Any, fp8: Any, gates: bool) -> Any:
    width = x.shape[1] // 2 if gates else x.shape[1]
    y = x.new_empty((len(x), width), dtype=fp8)
    scales = x.new_empty((len(x), width // 128), dtype=torch.float32)
    constants = triton.next_power_of_2(width), torch.finfo(fp8).max, gates
    quantize_groups[(len(x),)](x, y, scales, width, *constants, num_warps=8)
    return y, scales


def _mxfp4(x: Any) -> Any:
    width = x.shape[1]
    y, scales = (x.new_empty((len(x), width // each), dtype=torch.uint8) for each in (2, 32))
    quantize_mxfp4[(len(x),)](x, y, scales, width, triton.next_power_of_2(width), num_warps=8)
    return y, scales


def _softmax(x: Any) -> Any:
    y = torch.empty_like(x)
    softmax[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]), num_warps=8)
    return y


def launchers(fp8: Any) -> dict[str, Callable[[Any, Any, Any], Any]]:
    """Functions of x, a weight and a residual. Offsets are 32-bit: keep x under 2^31 elements."""
    return {
        "cast": lambda x, w, r: _cast(x, fp8),
        "token fp8": lambda x, w, r: _tokens(x, w, r, fp8, normalises=False, adds=False),
        "rmsnorm, token fp8": lambda x, w, r: _tokens(x, w, r, fp8, normalises=True, adds=False),
        "residual rmsnorm, token fp8": lambda x, w, r: _tokens(
            x, w, r, fp8, normalises=True, adds=True
        ),
        "group fp8": lambda x, w, r: _groups(x, fp8, gates=False),
        "silu_mul, group fp8": lambda x, w, r: _groups(x, fp8, gates=True),
        "MXFP4": lambda x, w, r: _mxfp4(x),
        "softmax": lambda x, w, r: _softmax(x),
    }


class Gpu(NamedTuple):
    backend: str
    architecture: str | int
    warp_size: int
    fp8: str
    largest_fp8: float


GPUS = {
    "gfx942": Gpu("hip", "gfx942", 64, "*fp8e4b8", 240.0),
    "sm_90": Gpu("cuda", 90, 32, "*fp8e4nv", 448.0),
}
# Threads per block of the kernels that are compiled only to count their instructions.
THREADS = 256


def _compile(kernel: Any, gpu: Gpu, types: dict[str, str], constants: dict[str, Any]) -> bytes:
    """Compiles without a GPU. A parameter in neither `types` nor `constants` points to bf16."""
    signature = {
        name: "constexpr" if name in constants else types.get(name, "*bf16")
        for name in kernel.arg_names
    }
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(signature) - len(constants))}
    compiled = triton.compile(
        triton.compiler.ASTSource(kernel, signature, constants, aligned),
        target=triton.backends.compiler.GPUTarget(gpu.backend, gpu.architecture, gpu.warp_size),
        options={"num_warps": THREADS // gpu.warp_size, "enable_fp_fusion": True},
    )
    return bytes(compiled.asm["hsaco" if gpu.backend == "hip" else "cubin"])


# The kernel and its constexpr flags, under the same names as in `launchers`.
ROW_KERNELS: dict[str, tuple[Any, dict[str, bool]]] = {
    "token fp8": (quantize_tokens, {"normalises": False, "adds": False}),
    "rmsnorm, token fp8": (quantize_tokens, {"normalises": True, "adds": False}),
    "residual rmsnorm, token fp8": (quantize_tokens, {"normalises": True, "adds": True}),
    "group fp8": (quantize_groups, {"gates": False}),
    "silu_mul, group fp8": (quantize_groups, {"gates": True}),
    "MXFP4": (quantize_mxfp4, {}),
    "softmax": (softmax, {}),
}


def compile_row_kernel(name: str, target: str, width: int) -> bytes:
    gpu, (kernel, flags) = GPUS[target], ROW_KERNELS[name]
    types, constants = {"width": "i32"}, {"block": width, **flags}
    if kernel is quantize_mxfp4:
        return _compile(kernel, gpu, types | {"y": "*u8", "scales": "*u8"}, constants)
    if kernel is softmax:
        return _compile(kernel, gpu, types, constants)
    types |= {"y": gpu.fp8, "scales": "*fp32"}
    return _compile(kernel, gpu, types, {"largest": gpu.largest_fp8, **constants})


def compile_cast_for_gfx942(source: str, result: str, lanes: int) -> bytes:
    gpu = GPUS["gfx942"]
    names = {"f32": "*fp32", "f16": "*fp16", "bf16": "*bf16", "fp8": gpu.fp8}
    types = {"x": names[source], "y": names[result], "count": "i32"}
    return _compile(cast, gpu, types, {"block": THREADS * lanes})
