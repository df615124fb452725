"""Kernels from the user's own source."""

import operator
import os
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _context, _formats, _native
from ._array_library import Device, stream_handle
from ._arrays import find_library, library_of
from ._call import synchronize_if_needed
from .errors import InvalidArgumentError

Extent = int | Sequence[int]


def _dim3(name: str, extent: Extent) -> list[int]:
    sizes = [operator.index(size) for size in np.atleast_1d(extent)]
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**32 for size in sizes):
        raise InvalidArgumentError(f"{name} is one to three sizes under 2^32, not {extent}")
    return [*sizes, 1, 1][:3]


def _argument_bytes(value: Any, size: int, position: int) -> bytes:
    """The bytes of a kernel argument that is not an array. `position` counts from 1."""
    if isinstance(value, np.generic):
        return value.tobytes()
    if isinstance(value, bytes):
        return value
    if value is None:
        return bytes(8)
    if isinstance(value, int) and -(256**size) // 2 <= value < 256**size:
        return int(value % 256**size).to_bytes(size, "little")
    if isinstance(value, float) and size in (4, 8):
        return struct.pack("<f" if size == 4 else "<d", value)
    raise InvalidArgumentError(f"argument {position} has {size} bytes, which cannot hold {value!r}")


class Kernel:
    """A kernel in C++, which is compiled for each device at its first use, and cached.

    `entry` names the kernel function, as in "row_sum<T>". `parameters` are types, rounding modes
    and constants, as in `{"T": torch.bfloat16, "N": 128}`. docs/kernels.md explains the rest.
    """

    def __init__(
        self,
        source: str,
        entry: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        file_name: str = "kernel.cu",
        headers: Mapping[str, str] | None = None,
        include_dirs: Sequence[_context.Path] = (),
        options: Sequence[str] = (),
        hip_header: bool = False,
    ) -> None:
        if isinstance(include_dirs, str | os.PathLike) or isinstance(options, str):
            raise TypeError("include_dirs and options are lists")
        words = [f"{name}={_formats.spelling(value)}" for name, value in (parameters or {}).items()]
        folders = [os.path.abspath(folder) for folder in include_dirs]
        self._source = (
            source,
            file_name,
            entry,
            " ".join(words),
            dict(headers or {}),
            folders,
            list(options),
            hip_header,
        )
        self._loaded: dict[tuple[_native.Context, Device], _native.Function] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_loaded": {}}

    def _function_on(self, device: Device) -> _native.Function:
        key = _context.current(), device
        if key not in self._loaded:
            self._loaded[key] = key[0].compile(_native.Source(*self._source), device)
        return self._loaded[key]

    def warp_size(self, array: Any) -> int:
        """The kernel's warp size on the array's device: 32 or 64."""
        _, (device, *_), _ = library_of(array).memory(array)
        return self._function_on(device).warp_size()

    def launch(
        self,
        *arguments: Any,
        blocks: Extent,
        threads: Extent,
        shared_bytes: int = 0,
        stream: Any = None,
    ) -> None:
        """Runs the kernel on the device that holds the arrays among `arguments`.

        An array passes the address of its first element, and None a null pointer. An int or float
        takes the size of the kernel's argument, but keeps its kind: pass 2.0, not 2, for a float.
        NumPy scalars and bytes are passed unchanged.
        """
        arrays = {i: each for i, each in enumerate(arguments) if find_library(each)}
        if not arrays:
            raise TypeError("at least one argument has to be an array, to name the device")
        if shared_bytes < 0:
            raise InvalidArgumentError(f"shared_bytes is {shared_bytes}")
        first = next(iter(arrays.values()))
        handle = library_of(first).stream(first) if stream is None else stream_handle(stream)
        memories = {i: library_of(each).memory(each, False, handle) for i, each in arrays.items()}
        device, *other_devices = {device for _, (device, *_), _ in memories.values()}
        addresses = {i: address for i, (address, _, _) in memories.items()}
        if other_devices:
            raise InvalidArgumentError("the arrays are on different devices")
        function = self._function_on(device)
        sizes = function.argument_sizes()
        if len(sizes) != len(arguments):
            raise TypeError(f"the kernel takes {len(sizes)} arguments, but got {len(arguments)}")
        values = [
            struct.pack("<Q", addresses[i])
            if i in memories
            else _argument_bytes(each, sizes[i], i + 1)
            for i, each in enumerate(arguments)
        ]
        function.launch(
            _dim3("blocks", blocks), _dim3("threads", threads), shared_bytes, handle, values
        )
        synchronize_if_needed(arrays.values(), device, handle)
