"""The built-in ops. docs/ops.md has their formulas, and every key that `**keys` may hold."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from ._array_library import stream_handle
from ._call import OpCall

# An array of NumPy, PyTorch, or any library that speaks DLPack.
Array: TypeAlias = Any
# A name such as "e4m3fn", or a NumPy, ml_dtypes or PyTorch dtype.
Format: TypeAlias = Any
# Arrays to write into: one for each result, in the order of the results.
Out: TypeAlias = Array | Sequence[Array] | None


def _is_traced(torch: Any, values: Iterable[Any]) -> bool:
    """Whether PyTorch is tracing or intercepting the call, which must then use its dispatcher.

    Other calls skip the dispatcher, since it costs more than a small kernel.
    """
    default_dispatch = torch.Tensor.__torch_dispatch__
    has_tensor = False
    for value in values:
        if isinstance(value, torch.Tensor):
            if (
                torch.compiler.is_compiling()
                or value.is_meta
                or type(value).__torch_dispatch__ is not default_dispatch
            ):
                return True
            has_tensor = True
    return has_tensor and bool(torch._C._is_tracing() or torch._C._len_torch_dispatch_stack())


def _run(op: str, given: dict[str, Any], out: Any, keys: dict[str, Any]) -> Any:
    """`given` holds the op's named parameters, and `keys` its other keyword arguments."""
    if given.get("axis", 0) is None:
        raise TypeError(f"{op} works along one axis: flatten the array to take all")
    stream = keys.pop("stream", None)
    arguments = {
        "from" if name == "from_" else name: value
        for name, value in (*given.items(), *keys.items())
        if value is not None
    }
    outputs = out if out is None or isinstance(out, (list, tuple)) else [out]
    if "torch" in sys.modules and _is_traced(
        sys.modules["torch"], (*arguments.values(), *(outputs or ()))
    ):
        from .torch_ops import dispatch

        if stream is not None:
            raise TypeError("a traced call runs on the current stream: leave out stream=")
        results = dispatch(op, arguments, outputs)
    else:
        results = OpCall(
            op, arguments, outputs, None if stream is None else stream_handle(stream)
        ).run()
    return results[0] if len(results) == 1 else tuple(results)


def cast(
    x: Array,
    to: Format = None,
    *,
    round: str | None = None,
    saturate: bool | None = None,
    out: Array | None = None,
    **keys: Any,
) -> Array:
    """Converts each element to the format `to`, or to that of `out`, rounding once.

    `round` is nearest_even, nearest_away, toward_zero, down, up, odd or stochastic, which takes
    `seed` and `offset`. Floats of 8 bits or fewer saturate by default. `from_` says what a uint8
    array holds.
    """
    return _run("cast", {"x": x, "to": to, "round": round, "saturate": saturate}, out, keys)


def math(
    fn: str,
    x: Any,
    y: Any = None,
    z: Any = None,
    *,
    to: Format = None,
    out: Any = None,
    **keys: Any,
) -> Any:
    """Applies one function, such as "exp" or "fma", to arrays that broadcast together.

    The result is correctly rounded for formats of 16 bits and fewer, and within 1 ulp for f32.
    """
    return _run("math", {"fn": fn, "x": x, "y": y, "z": z, "to": to}, out, keys)


def map(expr: str, /, *, to: Format = None, out: Any = None, **inputs: Any) -> Any:
    """Evaluates an expression in one kernel, computing in f32 and rounding the result once.

    Each variable is given as an array or a number: `map("a * sigmoid(x)", x=x, a=0.5)`.
    """
    return _run("map", {"expr": expr, "to": to}, out, inputs)


def quantize(
    x: Array,
    scheme: str,
    to: Format = None,
    *,
    scale: Array | float | None = None,
    out: Out = None,
    **keys: Any,
) -> Any:
    """Returns (elements, scales), or the elements alone if `scale` is given.

    `scheme` is tensor, token, group, block, mx, nvfp4 or axis. NVFP4 returns its global scale
    too, unless `global_scale` is given. With `symmetric=False`, zero points follow the scales.
    """
    return _run("quantize", {"x": x, "scheme": scheme, "to": to, "scale": scale}, out, keys)


def dequantize(
    x: Array,
    scale: Array | float,
    scheme: str,
    to: Format = None,
    *,
    out: Array | None = None,
    **keys: Any,
) -> Array:
    """`(x - zero_point) * scale`, in f32 unless `to` is given. NVFP4 needs `global_scale`."""
    return _run("dequantize", {"x": x, "scale": scale, "scheme": scheme, "to": to}, out, keys)


def to_fnuz(x: Array, *, out: Array | None = None, **keys: Any) -> Array:
    """Adapts fp8 data to gfx942: halves e4m3fn elements into e4m3fnuz, or doubles their scales."""
    return _run("to_fnuz", {"x": x}, out, keys)


def _or_none(array: object) -> object:
    """A norm's spec has a weight and a bias by default, so their absence has to be spelled out."""
    return "none" if array is None else array


def rmsnorm(
    x: Array,
    weight: Array | None = None,
    *,
    eps: Array | float = 1e-6,
    residual: Array | None = None,
    out: Out = None,
    **keys: Any,
) -> Any:
    """`h / sqrt(mean(h * h) + eps) * weight` along the last axis, where `h = x + residual`.

    With `scheme` and `to` the result is quantised in the same pass. Several results come as a
    tuple: the elements, any computed scales, h if there is a residual, then any `unquantized` copy.
    """
    given = {"x": x, "weight": _or_none(weight), "eps": eps, "residual": residual}
    return _run("rmsnorm", given, out, keys)


def layernorm(
    x: Array,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    eps: Array | float = 1e-5,
    residual: Array | None = None,
    out: Out = None,
    **keys: Any,
) -> Any:
    """`rmsnorm` of `h - mean(h)`, plus `bias`."""
    given = {"x": x, "weight": _or_none(weight), "bias": _or_none(bias)}
    return _run("layernorm", {**given, "eps": eps, "residual": residual}, out, keys)


def silu_mul(x: Array, y: Array | None = None, *, out: Out = None, **keys: Any) -> Any:
    """`silu(x) * y`. Without y, each row's first half is the gate and its second half is y.

    `scheme` and `to` quantise the result in the same pass, as in `rmsnorm`.
    """
    return _run("silu_mul", {"x": x, "y": y}, out, keys)


def gelu_mul(x: Array, y: Array | None = None, *, out: Out = None, **keys: Any) -> Any:
    """`silu_mul` with gelu, or with `approximate="tanh"` its tanh form."""
    return _run("gelu_mul", {"x": x, "y": y}, out, keys)


def softmax(
    x: Array, axis: int = -1, *, to: Format = None, out: Array | None = None, **keys: Any
) -> Array:
    """`exp(x) / sum(exp(x))` along an axis."""
    return _run("softmax", {"x": x, "axis": axis, "to": to}, out, keys)


def log_softmax(
    x: Array, axis: int = -1, *, to: Format = None, out: Array | None = None, **keys: Any
) -> Array:
    """`x - log(sum(exp(x)))` along an axis."""
    return _run("log_softmax", {"x": x, "axis": axis, "to": to}, out, keys)


def reduce(
    fn: str,
    x: Array,
    axis: int = -1,
    *,
    keepdims: bool = False,
    to: Format = None,
    out: Array | None = None,
    **keys: Any,
) -> Array:
    """The sum, mean, min, max or absmax along an axis.

    min, max and absmax ignore NaN. min_nan, max_nan and absmax_nan propagate it.
    """
    given = {"fn": fn, "x": x, "axis": axis, "keepdims": keepdims, "to": to}
    return _run("reduce", given, out, keys)
