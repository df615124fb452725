"""Sorts an op's arguments into a spec's keys, arrays and scalars, and launches it."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from . import _context
from ._arrays import Kind, Layout, Memory, find_kind, kind_of
from ._binding import Request, bind
from ._spec import as_key
from .errors import InvalidArgumentError

COUNTERS = ("seed", "offset")
# These are launch arguments, whether numbers or arrays of one element.
LAUNCH_REALS = ("eps", "ub")
# A number for one of these is a launch argument too, and not part of the spec.
_MAY_BE_SCALARS = ("scale", "zero_point", "global_scale")
_MAP_KEYS = ("expr", "to", "from", "round", "saturate", "from_packed", "to_packed", "portable")


def is_operand(op: str, name: str) -> bool:
    """Whether a number that is given under that name is an input."""
    return name not in (*_MAP_KEYS, *COUNTERS) if op == "map" else name in _MAY_BE_SCALARS


def _first_input(op: str, arguments: Mapping[str, Any]) -> Any:
    if op != "map":
        return arguments.get("x")
    for name, value in arguments.items():
        if name not in COUNTERS and find_kind(value):
            return value
    raise TypeError("map needs an array or tensor")


class Call:
    """`arguments` has no None. The first array sets the device, and the kind of the results."""

    def __init__(
        self,
        op: str,
        arguments: Mapping[str, Any],
        out: Sequence[Any] | None,
        stream: int | None = None,
        describe: Callable[[Any], Layout] | None = None,
    ) -> None:
        """`describe` is for arrays that have no memory."""
        self._out, self._describe = out, describe
        self.like: Any = _first_input(op, arguments)
        self._kind: Kind = kind_of(self.like, "x")
        self._is_own_stream = stream is None
        self._stream: int = stream or 0
        if stream is None and not describe:
            self._stream = self._kind.stream(self.like)
        self._borrowed: list[tuple[Any, object]] = []
        self._addresses: dict[str, int] = {}
        self._reals: list[tuple[str, float, int]] = []
        self._counters: list[tuple[str, int, int]] = []
        words: list[tuple[str, object]] = []
        inputs, pointees = [], []
        for name, value in arguments.items():
            kind = None if type(value) is str else find_kind(value)
            is_scalar = name in COUNTERS or (name in LAUNCH_REALS and op != "map")
            if kind:
                address, layout, _ = self._memory(kind, value, False)
                if is_scalar:
                    self._add_pointer(name, address, layout)
                    pointees.append(layout)
                else:
                    self._addresses[name] = address
                    inputs.append((name, layout))
            elif name in COUNTERS:
                self._counters.append((name, operator.index(value) % 2**64, 0))
            elif is_scalar:
                self._reals.append((name, float(value), 0))
            elif is_operand(op, name) and isinstance(value, (Real, np.generic)):
                words.append((name, "scalar"))
                self._reals.append((name, float(value), 0))
            elif name in ("x", "y", "z") or isinstance(value, (list, tuple, dict, set)):
                raise TypeError(f"{name} is a {type(value).__name__}, not an array or tensor")
            else:
                words.append((name, as_key(value)))
        self._outputs = [self._memory(kind_of(each, "out"), each, True) for each in out or ()]
        layouts = None if out is None else tuple([layout for _, layout, _ in self._outputs])
        self.request = Request(
            _context.current(), op, tuple(words), tuple(inputs), layouts, self._kind.packs
        )
        if pointees and any(device != self.request.device for device, *_ in pointees):
            raise InvalidArgumentError("a seed, offset, eps or ub is on another device than x")

    def _memory(self, kind: Kind, array: Any, writes: bool) -> Memory:
        if self._describe:
            return 0, self._describe(array), None
        memory = kind.memory(array, writes, self._stream)
        if memory[2] is not None:
            self._borrowed.append((array, memory[2]))
        return memory

    def _add_pointer(self, name: str, address: int, layout: Layout) -> None:
        _, stored, shape, _ = layout
        formats = ("i64", "u64") if name in COUNTERS else ("f32",)
        if stored.format not in formats or any(size != 1 for size in shape):
            raise InvalidArgumentError(f"{name} is a number, or an array of one {formats[0]}")
        (self._counters if name in COUNTERS else self._reals).append((name, 0, address))

    def run(self) -> Sequence[Any]:
        kind, like, stream = self._kind, self.like, self._stream
        bound, input_names, wanted, workspace_size = bind(self.request)
        addresses = [self._addresses[name] for name in input_names]
        for address, _, _ in self._outputs:
            addresses.append(address)
        made = []
        for shape, stored in wanted:
            made.append(kind.empty(like, shape, stored))
            addresses.append(kind.address(made[-1], stream))
        workspace = (0, 0)
        if (
            workspace_size
            and self._is_own_stream
            and (held := kind.workspace(like, workspace_size)) is not None
        ):
            workspace = (kind.address(held, stream), workspace_size)
        bound.launch(addresses, self._reals, self._counters, stream, workspace)
        if self._borrowed:
            settle([array for array, _ in self._borrowed], self.request.device, stream)
        if self._out is None:
            return [kind.finish(like, array) for array in made]
        for array in self._out:
            kind_of(array, "out").note_write(array)
        return self._out


def settle(arrays: Iterable[Any], device: tuple[int, int], stream: int) -> None:
    """Waits for a launch, if the library of one of its arrays cannot."""
    if any(kind_of(array, "").is_unaware(array) for array in arrays):
        _context.current().synchronize(device, stream)
