"""Sorts an op's arguments into a spec's keys, arrays and scalars, and launches it."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from . import _context, _spec
from ._arrays import Kind, Memory, find_kind, kind_of
from ._packing import read_as, stored_shape, view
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
        describe: Callable[[Any], Memory] | None = None,
    ) -> None:
        self.op, self._out, self._describe = op, out, describe
        self.inputs: dict[str, Memory] = {}
        self._words: list[tuple[str, object]] = []
        self._reals: list[tuple[str, float, int]] = []
        self._counters: list[tuple[str, int, int]] = []
        self._pointees: list[Memory] = []
        self._like: Any = _first_input(op, arguments)
        self._kind: Kind = kind_of(self._like, "x")
        self._is_own_stream = stream is None
        self._stream: int = stream or 0
        if stream is None and not describe:
            self._stream = self._kind.stream(self._like)
        for name, value in arguments.items():
            self._sort(name, value, None if type(value) is str else find_kind(value))
        device = next(iter(self.inputs.values())).device
        if self._pointees and any(memory.device != device for memory in self._pointees):
            raise InvalidArgumentError("a seed, offset, eps or ub is on another device than x")
        self._outputs: list[Memory] = [
            self._memory(kind_of(each, "out"), each, True) for each in out or ()
        ]
        self.prepared: _spec.Prepared = _spec.prepare(
            _context.current(),
            device,
            op,
            tuple(self._words),
            tuple([(name, memory.stored) for name, memory in self.inputs.items()]),
            self._outputs[0].stored if out else None,
            self._kind.packs or out is not None,
        )
        if out is not None and len(out) != len(self.prepared.outputs):
            results = ", ".join(self.prepared.outputs)
            raise InvalidArgumentError(
                f"{op}: out has {len(out)} arrays, but the results are {results}"
            )

    def _memory(self, kind: Kind, array: Any, writes: bool = False) -> Memory:
        return self._describe(array) if self._describe else kind.memory(array, writes, self._stream)

    def _sort(self, name: str, value: Any, kind: Kind | None) -> None:
        if name in COUNTERS:
            if kind:
                self._counters.append((name, 0, self._address(name, kind, value, "i64", "u64")))
            else:
                self._counters.append((name, operator.index(value) % 2**64, 0))
        elif name in LAUNCH_REALS and self.op != "map":
            if kind:
                self._reals.append((name, 0, self._address(name, kind, value, "f32")))
            else:
                self._reals.append((name, float(value), 0))
        elif kind:
            self.inputs[name] = self._memory(kind, value)
        elif is_operand(self.op, name) and isinstance(value, (Real, np.generic)):
            self._words.append((name, "scalar"))
            self._reals.append((name, float(value), 0))
        elif name in ("x", "y", "z") or isinstance(value, (list, tuple, dict, set)):
            raise TypeError(f"{name} is a {type(value).__name__}, not an array or tensor")
        else:
            # As keys of a cache, 32.0 would pass for 32.
            self._words.append((name, str(value) if isinstance(value, float) else value))

    def _address(self, name: str, kind: Kind, array: Any, *formats: str) -> int:
        memory = self._memory(kind, array)
        if memory.stored.format not in formats or any(size != 1 for size in memory.shape):
            raise InvalidArgumentError(f"{name} is a number, or an array of one {formats[0]}")
        self._pointees.append(memory)
        return memory.address

    def empty(self, shapes: Sequence[Sequence[int]]) -> list[Any]:
        """New outputs, given their shapes in elements."""
        return [
            self._kind.empty(self._like, stored_shape(shape, stored), stored)
            for shape, stored in zip(shapes, self.prepared.outputs.values(), strict=True)
        ]

    def run(self) -> Sequence[Any]:
        kind, like = self._kind, self._like
        kernel, _, wanted_inputs, wanted_outputs = self.prepared
        inputs = [view(self.inputs[name], stored) for name, stored in wanted_inputs.items()]
        shapes, workspace_size = kernel.plan(inputs)
        made = self.empty(shapes) if self._out is None else []
        memories = self._outputs or [kind.memory(array, False, self._stream) for array in made]
        outputs = [
            view(memory, read_as(memory.stored, stored, role, "out's "))
            for memory, (role, stored) in zip(memories, wanted_outputs.items(), strict=True)
        ]
        workspace = (0, 0)
        if (
            workspace_size
            and self._is_own_stream
            and (held := kind.workspace(like, workspace_size)) is not None
        ):
            workspace = (kind.memory(held).address, workspace_size)
        kernel.launch(inputs, outputs, self._reals, self._counters, self._stream, workspace)
        settle([*self.inputs.values(), *self._pointees, *memories], self._stream)
        for array in self._out or ():
            kind_of(array, "out").note_write(array)
        return self._out or [kind.finish(like, array) for array in made]


def settle(memories: Iterable[Memory], stream: int) -> None:
    """Waits for a launch, if the library of one of its arrays cannot."""
    for memory in memories:
        if memory.is_unaware:
            _context.current().synchronize(memory.device, stream)
            return
