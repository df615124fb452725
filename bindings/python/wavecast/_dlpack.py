"""The adapter for any other library that speaks DLPack, such as CuPy or JAX."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _formats, _native
from ._array_library import CPU, CUDA, HIP, ArrayLibrary, Device, Memory, stream_handle
from ._formats import BITS, ElementType
from ._numpy import ELEMENT_TYPES, numpy_dtype
from .errors import InvalidArgumentError

# Some libraries copy host memory that is imported with a smaller alignment.
_HOST_ALIGNMENT = 64


class DLPack(ArrayLibrary):
    """On a GPU, the array's own module allocates the results.

    On the host NumPy allocates them, and that module's `from_dlpack` then imports them.
    """

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        try:
            imported = _native.DLPackImport(_capsule_of(array, stream), writes)
        except (BufferError, RuntimeError) as error:
            access = "for writing " if writes else ""
            message = f"this {type(array).__name__} cannot be had {access}through DLPack"
            raise InvalidArgumentError(message) from error
        address, device, code, lanes, shape, strides = imported.describe()
        name = _native.format_name(code)
        if lanes * BITS[name] != max(BITS[name], 8):
            message = f"DLPack's {name} with {lanes} lanes has no one layout: pass it as uint8"
            raise InvalidArgumentError(message)
        layout = _launch_device(device), ElementType(name, lanes > 1), tuple(shape), tuple(strides)
        return address, layout, imported

    def empty(self, like: Any, shape: Sequence[int], element_type: ElementType) -> Any:
        name = "u8" if BITS[element_type.format] < 8 else element_type.format
        if _is_on_host(like):
            return _aligned_empty(shape, numpy_dtype(ElementType(name, False)))
        module = _module_of(like)
        dtype = getattr(module, _formats.dtype_name(name), None)
        if dtype is None or not hasattr(module, "empty"):
            kind = type(like).__name__
            raise InvalidArgumentError(f"a {kind} of {name} cannot be made on a GPU: pass out=")
        if _cupy_stream(like) is None:
            return _check_dtype(module.empty(tuple(shape), dtype=dtype, device=like.device), name)
        with like.device:
            return module.empty(tuple(shape), dtype=dtype)

    def workspace(self, like: Any, size: int) -> Any:
        return np.empty(size, np.uint8) if _is_on_host(like) else None

    def address(self, array: Any, stream: int) -> int:
        if isinstance(array, np.ndarray):
            return _native.address_of(array)
        return self.memory(array, False, stream)[0]

    def needs_synchronize(self, array: Any) -> bool:
        return not _is_on_host(array) and _cupy_stream(array) is None

    def to_result(self, like: Any, array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return array
        name = ELEMENT_TYPES[array.dtype].format
        address, code = _native.address_of(array), _formats.dlpack_code(name)
        exported = _native.export_dlpack(array, address, array.shape, code, BITS[name])
        from_dlpack = getattr(_module_of(like), "from_dlpack", None)
        return _check_dtype(from_dlpack(exported), name) if from_dlpack else exported

    def stream(self, array: Any) -> int:
        return _cupy_stream(array) or 0


def _aligned_empty(shape: Sequence[int], dtype: np.dtype[Any]) -> Any:
    size = math.prod(shape) * dtype.itemsize
    raw = np.empty(size + _HOST_ALIGNMENT, np.uint8)
    return raw[-_native.address_of(raw) % _HOST_ALIGNMENT :][:size].view(dtype).reshape(shape)


def _check_dtype(result: Any, name: str) -> Any:
    """Returns `result`, unless its library narrowed a 64-bit dtype, as JAX silently does."""
    wanted = _formats.dtype_name(name)
    if name in ("f64", "i64", "u64") and wanted not in str(result.dtype):
        raise InvalidArgumentError(f"this library makes {result.dtype} of {wanted}")
    return result


def _cupy_stream(array: Any) -> int | None:
    """The current stream on the array's device. None for a library without CuPy's way to ask."""
    current = getattr(getattr(_module_of(array), "cuda", None), "get_current_stream", None)
    if current is None:
        return None
    with array.device:
        return stream_handle(current())


def _is_on_host(array: Any) -> bool:
    return _launch_device(array.__dlpack_device__())[0] == CPU


def _capsule_of(array: Any, stream: int) -> object:
    device_type = _launch_device(array.__dlpack_device__())[0]
    # DLPack's number for CUDA's default stream is 1.
    ordering = {} if device_type == CPU else {"stream": stream or int(device_type == CUDA)}
    try:
        return array.__dlpack__(max_version=(1, 1), copy=False, **ordering)
    except TypeError:  # The library predates those keywords.
        return array.__dlpack__(**ordering)


def _launch_device(device: Device) -> Device:
    """Where kernels run on a DLPack device's memory: the CPU if pinned, and the GPU if managed."""
    pinned, managed = (3, 11), 13
    if device[0] == CPU or device[0] in pinned:
        return CPU, 0
    if device[0] in (CUDA, HIP):
        return device
    if device[0] == managed:
        return CUDA, device[1]
    raise InvalidArgumentError(f"wavecast cannot run on DLPack's device type {device[0]}")


def _module_of(array: Any) -> Any:
    """The array API namespace, or else the top-level package that defines the array's type."""
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__()
    return sys.modules.get(type(array).__module__.partition(".")[0])


DLPACK = DLPack()
