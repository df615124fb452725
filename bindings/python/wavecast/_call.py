"""Sorts an op's arguments into spec keys, arrays and scalars, and launches its kernel."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from . import _context
from ._array_library import ArrayLibrary, Device, Layout, Memory
from ._arrays import find_library, library_of
from ._plan import CallSignature, plan_launch
from ._spec import key_value
from .errors import InvalidArgumentError

# Scalars that are passed at launch, each as a number or as an array of one element. The counters
# are 64-bit integers for stochastic rounding.
COUNTERS = ("seed", "offset")
REAL_SCALARS = ("eps", "ub")
# Inputs that may be a tensor or a number. The spec says only which, and not the number's value.
_TENSOR_OR_SCALAR = ("scale", "zero_point", "global_scale")
# Any other argument of `map`, but for the counters, is a variable of its expression.
_MAP_KEYS = ("expr", "to", "from", "round", "saturate", "from_packed", "to_packed", "portable")


def is_operand(op: str, name: str) -> bool:
    """Whether a number that is given under `name` is a scalar input, and not a key's value."""
    return name not in (*_MAP_KEYS, *COUNTERS) if op == "map" else name in _TENSOR_OR_SCALAR


def _first_input(op: str, arguments: Mapping[str, Any]) -> Any:
    if op != "map":
        return arguments.get("x")
    for name, value in arguments.items():
        if name not in COUNTERS and find_library(value):
            return value
    raise TypeError("map needs an array or tensor")


class OpCall:
    """One call of an op. Its first input sets the device, and the library of the results."""

    def __init__(
        self,
        op: str,
        arguments: Mapping[str, Any],
        out: Sequence[Any] | None,
        stream: int | None = None,
        fake_layout: Callable[[Any], Layout] | None = None,
    ) -> None:
        """No value in `arguments` is None.

        `fake_layout` describes tensors that have no memory. With it, the call cannot be run.
        """
        self._out, self._fake_layout = out, fake_layout
        self.first_input: Any = _first_input(op, arguments)
        self._library: ArrayLibrary = library_of(self.first_input, "x")
        self._is_on_current_stream = stream is None
        self._stream: int = stream or 0
        if stream is None and not fake_layout:
            self._stream = self._library.stream(self.first_input)
        # Each array that came through DLPack, and the import that keeps its memory alive.
        self._imports: list[tuple[Any, object]] = []
        self._addresses: dict[str, int] = {}
        # A scalar is a name, a value and an address. An address other than 0 replaces the value.
        self._reals: list[tuple[str, float, int]] = []
        self._counters: list[tuple[str, int, int]] = []
        keys: list[tuple[str, object]] = []
        inputs, scalar_layouts = [], []
        for name, value in arguments.items():
            library = None if type(value) is str else find_library(value)
            is_scalar = name in COUNTERS or (name in REAL_SCALARS and op != "map")
            if library:
                address, layout, _ = self._memory(library, value, False)
                if is_scalar:
                    self._add_scalar_by_address(name, address, layout)
                    scalar_layouts.append(layout)
                else:
                    self._addresses[name] = address
                    inputs.append((name, layout))
            elif name in COUNTERS:
                self._counters.append((name, operator.index(value) % 2**64, 0))
            elif is_scalar:
                self._reals.append((name, float(value), 0))
            elif is_operand(op, name) and isinstance(value, (Real, np.generic)):
                keys.append((name, "scalar"))
                self._reals.append((name, float(value), 0))
            elif name in ("x", "y", "z") or isinstance(value, (list, tuple, dict, set)):
                raise TypeError(f"{name} is a {type(value).__name__}, not an array or tensor")
            else:
                keys.append((name, key_value(value)))
        self._outputs = [self._memory(library_of(each, "out"), each, True) for each in out or ()]
        layouts = None if out is None else tuple([layout for _, layout, _ in self._outputs])
        packs = self._library.packs_by_default
        self.signature = CallSignature(
            _context.current(), op, tuple(keys), tuple(inputs), layouts, packs
        )
        if scalar_layouts and any(device != self.signature.device for device, *_ in scalar_layouts):
            raise InvalidArgumentError("a seed, offset, eps or ub is on another device than x")

    def _memory(self, library: ArrayLibrary, array: Any, writes: bool) -> Memory:
        if self._fake_layout:
            return 0, self._fake_layout(array), None
        memory = library.memory(array, writes, self._stream)
        if memory[2] is not None:
            self._imports.append((array, memory[2]))
        return memory

    def _add_scalar_by_address(self, name: str, address: int, layout: Layout) -> None:
        _, element_type, shape, _ = layout
        formats = ("i64", "u64") if name in COUNTERS else ("f32",)
        if element_type.format not in formats or any(size != 1 for size in shape):
            raise InvalidArgumentError(f"{name} is a number, or an array of one {formats[0]}")
        (self._counters if name in COUNTERS else self._reals).append((name, 0, address))

    def run(self) -> Sequence[Any]:
        library, like, stream = self._library, self.first_input, self._stream
        kernel, input_names, to_allocate, workspace_size = plan_launch(self.signature)
        addresses = [self._addresses[name] for name in input_names]
        for address, _, _ in self._outputs:
            addresses.append(address)
        results = []
        for shape, element_type in to_allocate:
            results.append(library.empty(like, shape, element_type))
            addresses.append(library.address(results[-1], stream))
        # The workspace is optional. It is freed on return, perhaps before the kernel has run, and
        # an allocator orders the reuse of memory only on the stream that is current.
        workspace = (0, 0)
        if (
            workspace_size
            and self._is_on_current_stream
            and (buffer := library.workspace(like, workspace_size)) is not None
        ):
            workspace = (library.address(buffer, stream), workspace_size)
        kernel.launch(addresses, self._reals, self._counters, stream, workspace)
        if self._imports:
            arrays = [array for array, _ in self._imports]
            synchronize_if_needed(arrays, self.signature.device, stream)
        if self._out is None:
            return [library.to_result(like, array) for array in results]
        for array in self._out:
            library_of(array).mark_written(array)
        return self._out


def synchronize_if_needed(arrays: Iterable[Any], device: Device, stream: int) -> None:
    """Waits for a launch if the library of one of its arrays cannot order later work after it."""
    if any(library_of(array).needs_synchronize(array) for array in arrays):
        _context.current().synchronize(device, stream)
