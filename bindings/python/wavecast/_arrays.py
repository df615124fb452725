"""The memory of each kind of array, and how to make more of that kind. Nothing is copied."""

import math
import operator
import sys
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import ml_dtypes
import numpy as np

from . import _formats, _native
from ._formats import BITS, Stored
from .errors import InvalidArgumentError

CPU, CUDA, HIP = 1, 2, 10


# The device, format, shape and strides of an array as its library sees it, counting its dtype.
Layout = tuple[tuple[int, int], Stored, tuple[int, ...], tuple[int, ...]]
# The address and layout, and what keeps them valid until a launch is queued. These two are plain
# tuples, since making named ones would take a fifth of a call's time.
Memory = tuple[int, Layout, object]


class Kind:
    """A library of arrays."""

    # Whether elements under 8 bits are packed unless the caller says otherwise.
    packs = True

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        """For work on that stream."""
        raise NotImplementedError

    def empty(self, like: Any, shape: Sequence[int], stored: Stored) -> Any:
        """An array on `like`'s device. The shape counts its dtype."""
        raise NotImplementedError

    def address(self, array: Any, stream: int) -> int:
        """Of an array from `empty` or `workspace`, which is contiguous."""
        return _native.address_of(array)

    def is_unaware(self, array: Any) -> bool:
        """Whether the library cannot know of work that is queued on the array."""
        return False

    def finish(self, like: Any, array: Any) -> Any:
        """What to return for an array from `empty`, once it has been written."""
        return array

    def note_write(self, array: Any) -> None:
        """After a launch has written to the caller's array."""

    def workspace(self, like: Any, size: int) -> Any:
        """Bytes that may be dropped as soon as a launch is queued, or None."""
        return np.empty(size, np.uint8) if _is_on_host(like) else None

    def stream(self, array: Any) -> int:
        return 0


@cache
def _numpy_dtype(stored: Stored) -> np.dtype[Any]:
    dtype = "uint8" if stored.is_packed else _formats.dtype_name(stored.format)
    return np.dtype(getattr(ml_dtypes, dtype, dtype))


_NUMPY_STORED = {
    _numpy_dtype(stored): stored
    for stored in (Stored(name, False) for name in _formats.BY_DTYPE_NAME.values())
}


@lru_cache(maxsize=1024)
def _in_elements(strides: tuple[int, ...], size: int) -> tuple[int, ...]:
    if any(stride % size for stride in strides):
        raise InvalidArgumentError("an array's strides are not whole elements: copy it first")
    return tuple(stride // size for stride in strides)


class NumPy(Kind):
    packs = False

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        stored = _NUMPY_STORED.get(array.dtype)
        if stored is None:
            raise InvalidArgumentError(f"wavecast has no format for NumPy's dtype {array.dtype}")
        if isinstance(array, np.ma.MaskedArray):
            raise InvalidArgumentError("an array's mask would be lost: pass its data")
        if writes and not array.flags.writeable:
            raise InvalidArgumentError("the output is read-only")
        layout = (CPU, 0), stored, array.shape, _in_elements(array.strides, array.itemsize)
        return _native.address_of(array), layout, None

    def empty(self, like: Any, shape: Sequence[int], stored: Stored) -> Any:
        return np.empty(shape, _numpy_dtype(stored))


class Foreign(Kind):
    """Anything else that speaks DLPack. Its module, or array API namespace, makes the results."""

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        try:
            borrowed = _native.Borrowed(_capsule_of(array, stream), writes)
        except (BufferError, RuntimeError) as error:
            access = "for writing " if writes else ""
            message = f"this {type(array).__name__} cannot be had {access}through DLPack"
            raise InvalidArgumentError(message) from error
        address, device, code, lanes, shape, strides = borrowed.describe()
        name = _native.format_name(code)
        if lanes * BITS[name] != max(BITS[name], 8):
            message = f"DLPack's {name} with {lanes} lanes has no one layout: pass it as uint8"
            raise InvalidArgumentError(message)
        layout = _host_or_gpu(device), Stored(name, lanes > 1), tuple(shape), tuple(strides)
        return address, layout, borrowed

    def address(self, array: Any, stream: int) -> int:
        if isinstance(array, np.ndarray):
            return _native.address_of(array)
        return self.memory(array, False, stream)[0]

    def is_unaware(self, array: Any) -> bool:
        return not _is_on_host(array) and _current_stream(array) is None

    def empty(self, like: Any, shape: Sequence[int], stored: Stored) -> Any:
        name = "u8" if BITS[stored.format] < 8 else stored.format
        if _is_on_host(like):
            # Some libraries copy what is aligned to less.
            dtype = _numpy_dtype(Stored(name, False))
            size = math.prod(shape) * dtype.itemsize
            raw = np.empty(size + 64, np.uint8)
            return raw[-_native.address_of(raw) % 64 :][:size].view(dtype).reshape(shape)
        module = _module_of(like)
        wanted = getattr(module, _formats.dtype_name(name), None)
        if wanted is None or not hasattr(module, "empty"):
            kind = type(like).__name__
            raise InvalidArgumentError(f"a {kind} of {name} cannot be made on a GPU: pass out=")
        if _current_stream(like) is None:
            return _checked(module.empty(tuple(shape), dtype=wanted, device=like.device), name)
        with like.device:
            return module.empty(tuple(shape), dtype=wanted)

    def finish(self, like: Any, array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return array
        name = _NUMPY_STORED[array.dtype].format
        code = _formats.dlpack_code(name)
        lent = _native.lend(array, _native.address_of(array), array.shape, code, BITS[name])
        take = getattr(_module_of(like), "from_dlpack", None)
        return _checked(take(lent), name) if take else lent

    def stream(self, array: Any) -> int:
        return _current_stream(array) or 0


def _checked(result: Any, name: str) -> Any:
    """A library may narrow a dtype without a word, as JAX does those of 64 bits."""
    wanted = _formats.dtype_name(name)
    if name in ("f64", "i64", "u64") and wanted not in str(result.dtype):
        raise InvalidArgumentError(f"this library makes {result.dtype} of {wanted}")
    return result


def _current_stream(array: Any) -> int | None:
    """CuPy's, on the array's device. Other libraries name none."""
    current = getattr(getattr(_module_of(array), "cuda", None), "get_current_stream", None)
    if current is None:
        return None
    with array.device:
        return handle_of(current())


def _is_on_host(array: Any) -> bool:
    return _host_or_gpu(array.__dlpack_device__())[0] == CPU


def _capsule_of(array: Any, stream: int) -> object:
    device_type = _host_or_gpu(array.__dlpack_device__())[0]
    # DLPack's number for CUDA's default stream is 1.
    order = {} if device_type == CPU else {"stream": stream or int(device_type == CUDA)}
    try:
        return array.__dlpack__(max_version=(1, 1), copy=False, **order)
    except TypeError:
        return array.__dlpack__(**order)


def _host_or_gpu(device: tuple[int, int]) -> tuple[int, int]:
    pinned, managed = (3, 11), 13
    if device[0] == CPU or device[0] in pinned:
        return CPU, 0
    if device[0] in (CUDA, HIP):
        return device
    if device[0] == managed:
        return CUDA, device[1]
    raise InvalidArgumentError(f"wavecast cannot run on DLPack's device type {device[0]}")


def _module_of(array: Any) -> Any:
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    return sys.modules.get(type(array).__module__.partition(".")[0])


NUMPY = NumPy()
_FOREIGN = Foreign()


def handle_of(stream: Any) -> int:
    """Of a stream of PyTorch or CuPy, or of a handle."""
    handle = operator.index(getattr(stream, "cuda_stream", getattr(stream, "ptr", stream)))
    if handle < 0:
        raise InvalidArgumentError(f"{handle} is no stream")
    return handle


@cache
def _kind_of_type(cls: type) -> Kind | None:
    if issubclass(cls, np.ndarray):
        return NUMPY
    # PyTorch is never imported here.
    if "torch" in sys.modules and issubclass(cls, sys.modules["torch"].Tensor):
        from ._torch import TORCH

        return TORCH
    return None


def find_kind(value: object) -> Kind | None:
    """None for what is no array."""
    cls: type = type(value)
    kind = _kind_of_type(cls)
    if kind is None and hasattr(value, "__dlpack__") and not isinstance(value, type):
        return _FOREIGN
    return kind


def kind_of(array: object, role: str) -> Kind:
    kind = find_kind(array)
    if kind is None:
        raise TypeError(f"{role} is a {type(array).__name__}, not an array or tensor")
    return kind
