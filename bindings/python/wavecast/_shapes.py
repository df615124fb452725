"""The shapes of an op's results under torch.compile, where sizes may be symbols.

wavecast_output_shape takes only integers, so this file restates runtime/rows/shapes.cpp.
tests/bindings/python/test_shapes.py checks that the two agree.
"""

import math
import shlex
from collections.abc import Callable, Iterator, Sequence

from . import _native
from ._formats import ElementType
from ._packing import array_shape, element_shape
from ._plan import CallSignature

# The defaults of `group` and `block_rows`, which a kernel's spec leaves out.
_GROUPS = {"group": 128, "block": 128, "mx": 32, "nvfp4": 16}
_BLOCK_ROWS = 128
# Each tiled layout of scales pads its rows and columns to multiples of these.
_TILES = {"aiter": (256, 8), "nvidia": (128, 4)}


def _divide_up(size: int, divisor: int) -> int:
    return (size + divisor - 1) // divisor


def _result_shape(op: str, keys: dict[str, str], x: Sequence[int]) -> list[int]:
    shape = list(x)
    if op.endswith("_mul") and "y" not in keys:
        shape[-1] //= 2
    if op == "reduce" and shape:
        axis = int(keys.get("axis", -1)) % len(shape)
        shape[axis : axis + 1] = [1] if "keepdims" in keys else []
    return shape


def _scale_shape(keys: dict[str, str], result: Sequence[int]) -> list[int]:
    scheme, layout = keys["scheme"], keys.get("scale_layout")
    if scheme == "tensor":
        return []
    *rows, width = result or [1]
    if scheme == "token":
        return [*rows, 1]
    groups = _divide_up(width, int(keys.get("group", _GROUPS[scheme])))
    if layout in _TILES:
        sizes = zip([math.prod(rows), groups], _TILES[layout], strict=True)
        return [_divide_up(size, tile) * tile for size, tile in sizes]
    if scheme == "block" and rows:
        rows[-1] = _divide_up(rows[-1], int(keys.get("block_rows", _BLOCK_ROWS)))
    return [*rows[:-1], groups, *rows[-1:]] if layout == "column_major" else [*rows, groups]


def symbolic_outputs(
    signature: CallSignature, broadcast_shapes: Callable[..., Sequence[int]]
) -> Iterator[tuple[Sequence[int], ElementType]]:
    """The array shape and element type of each result, as in `LaunchPlan.to_allocate`."""
    kernel, inputs, outputs = signature.prepare()
    shapes = {
        name: element_shape(shape, inputs[name]) for name, (_, _, shape, _) in signature.inputs
    }
    # The library's normalised spec has one spelling for each value, and no key that is false.
    op, *words = shlex.split(kernel.spec())
    keys = dict(word.split("=", 1) for word in words)
    if kernel.spec_names_inputs():
        result = broadcast_shapes(*shapes.values())
    else:
        result = _result_shape(op, keys, shapes["x"])
    for rule, element_type in zip(kernel.output_shape_rules(), outputs.values(), strict=True):
        if rule == _native.SHAPE_SCALES:
            yield _scale_shape(keys, result), element_type
        elif rule == _native.SHAPE_ONE:
            yield [], element_type
        else:
            yield array_shape(result, element_type), element_type
