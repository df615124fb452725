"""What wavecast needs from an array library: to find an array's memory, and to allocate results."""

import operator
from collections.abc import Sequence
from typing import Any

from . import _native
from ._formats import ElementType
from .errors import InvalidArgumentError

# DLPack's device types.
CPU, CUDA, HIP = 1, 2, 10

# A device type and an index.
Device = tuple[int, int]
# Layout and Memory are plain tuples, since making named ones would take a fifth of a call's time.
# An array's device, element type, shape and strides. The shape and strides are in units of the
# array's dtype, so for packed elements they count bytes.
Layout = tuple[Device, ElementType, tuple[int, ...], tuple[int, ...]]
# An array's address and layout, and any object that must live until the launch is queued.
Memory = tuple[int, Layout, object]


class ArrayLibrary:
    """An adapter for one library's arrays. It never copies their elements."""

    # The default of `to_packed`: whether results of under 8 bits share bytes.
    packs_by_default = True

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        """Describes an array that a launch on `stream` is about to read or write."""
        raise NotImplementedError

    def empty(self, like: Any, shape: Sequence[int], element_type: ElementType) -> Any:
        """Allocates a contiguous array on `like`'s device. `shape` is as in a Layout."""
        raise NotImplementedError

    def workspace(self, like: Any, size: int) -> Any:
        """Allocates bytes that may be freed as soon as a launch is queued.

        Returns None where freeing them that early is not safe.
        """
        raise NotImplementedError

    def address(self, array: Any, stream: int) -> int:
        """The address of an array from `empty` or `workspace`, without the checks of `memory`."""
        return _native.address_of(array)

    def needs_synchronize(self, array: Any) -> bool:
        """Whether the library cannot order its own work on the array after a queued launch."""
        return False

    def to_result(self, like: Any, array: Any) -> Any:
        """What the caller gets for an array from `empty`, once the launch is queued."""
        return array

    def mark_written(self, array: Any) -> None:
        """Tells the library that a launch has written to one of the caller's arrays."""

    def stream(self, array: Any) -> int:
        """The handle of the library's current stream on the array's device."""
        return 0


def stream_handle(stream: Any) -> int:
    """The native handle of a PyTorch or CuPy stream. An integer is taken to be a handle."""
    handle = operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))
    if handle < 0:
        raise InvalidArgumentError(f"{handle} is no stream")
    return handle
