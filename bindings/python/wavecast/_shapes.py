"""Outputs' shapes from sizes that may be symbols, as under torch.compile.

The library works them out for real tensors, and the tests hold these to it.
"""

from collections.abc import Sequence
from typing import Any

from ._call import Call
from ._packing import element_shape

_GROUPS = {"group": 128, "block": 128, "mx": 32, "nvfp4": 16}
_TILES = {"aiter": (256, 8), "nvidia": (128, 4)}


def _divide_up(size: int, divisor: int) -> int:
    return (size + divisor - 1) // divisor


def _scales(values: list[int], keys: dict[str, str]) -> list[int]:
    scheme = keys["scheme"]
    if scheme == "tensor":
        return []
    *rows, width = values or [1]
    if scheme == "token":
        return [*rows, 1]
    shape = [*rows, _divide_up(width, int(keys.get("group", _GROUPS[scheme])))]
    if scheme == "block" and rows:
        shape[-2] = _divide_up(shape[-2], int(keys.get("block_rows", 128)))
    layout = keys.get("scale_layout")
    if layout in _TILES:
        count = 1
        for size in shape[:-1]:
            count = count * size
        sizes = zip([count, shape[-1]], _TILES[layout], strict=True)
        return [_divide_up(size, tile) * tile for size, tile in sizes]
    return [*shape[:-2], *shape[-2:][::-1]] if layout == "column_major" else shape


def output_shapes(call: Call, broadcast: Any) -> list[Sequence[int]]:
    shapes = {
        name: element_shape(call.inputs[name].shape, stored)
        for name, stored in call.prepared.inputs.items()
    }
    if call.op in ("math", "map"):
        return [broadcast(*shapes.values())]
    keys = {name.lower(): str(value).lower() for name, value in call.prepared.keys.items()}
    values = list(shapes["x"])
    if call.op.endswith("_mul") and "y" not in call.inputs:
        values[-1] //= 2
    if call.op == "reduce" and values:
        axis = int(keys.get("axis", -1)) % len(values)
        values[axis : axis + 1] = [1] if keys.get("keepdims") in ("true", "1") else []
    return [
        _scales(values, keys) if name == "scale" else [] if name == "global_scale" else values
        for name in call.prepared.outputs
    ]
