"""Outputs' shapes from sizes that may be symbols, as under torch.compile.

The library works them out for real tensors, and the tests hold these to it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from ._binding import Request
from ._formats import Stored
from ._packing import element_shape, stored_shape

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


def _shape_of(
    role: str, op: str, inputs: dict[str, Sequence[int]], keys: dict[str, str]
) -> list[int]:
    values = list(inputs["x"])
    if op.endswith("_mul") and "y" not in inputs:
        values[-1] //= 2
    if op == "reduce" and values:
        axis = int(keys.get("axis", -1)) % len(values)
        values[axis : axis + 1] = [1] if keys.get("keepdims") in ("true", "1") else []
    return _scales(values, keys) if role == "scale" else [] if role == "global_scale" else values


def results_of(request: Request, broadcast: Any) -> Iterator[tuple[Sequence[int], Stored]]:
    """Each one's shape counts its dtype."""
    prepared = request.prepare()
    inputs = {
        name: element_shape(shape, prepared.inputs[name])
        for name, (_, _, shape, _) in request.inputs
    }
    keys = {name.lower(): str(value).lower() for name, value in prepared.keys.items()}
    for role, stored in prepared.outputs.items():
        if request.op in ("math", "map"):
            shape = broadcast(*inputs.values())
        else:
            shape = _shape_of(role, request.op, inputs, keys)
        yield stored_shape(shape, stored), stored
