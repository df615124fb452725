"""The adapter for NumPy's arrays, with the dtypes of ml_dtypes."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import ml_dtypes
import numpy as np

from . import _formats, _native
from ._array_library import CPU, ArrayLibrary, Memory
from ._formats import ElementType
from .errors import InvalidArgumentError


@cache
def numpy_dtype(element_type: ElementType) -> np.dtype[Any]:
    dtype = "uint8" if element_type.is_packed else _formats.dtype_name(element_type.format)
    return np.dtype(getattr(ml_dtypes, dtype, dtype))


ELEMENT_TYPES = {
    numpy_dtype(each): each
    for each in (ElementType(name, False) for name in _formats.BY_DTYPE_NAME.values())
}


@lru_cache(maxsize=1024)
def _element_strides(byte_strides: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    if any(stride % itemsize for stride in byte_strides):
        raise InvalidArgumentError("an array's strides are not whole elements: copy it first")
    return tuple(stride // itemsize for stride in byte_strides)


class NumPy(ArrayLibrary):
    # ml_dtypes gives each narrow element a byte of its own.
    packs_by_default = False

    def memory(self, array: Any, writes: bool = False, stream: int = 0) -> Memory:
        element_type = ELEMENT_TYPES.get(array.dtype)
        if element_type is None:
            raise InvalidArgumentError(f"wavecast has no format for NumPy's dtype {array.dtype}")
        if isinstance(array, np.ma.MaskedArray):
            raise InvalidArgumentError("an array's mask would be lost: pass its data")
        if writes and not array.flags.writeable:
            raise InvalidArgumentError("the output is read-only")
        strides = _element_strides(array.strides, array.itemsize)
        return _native.address_of(array), ((CPU, 0), element_type, array.shape, strides), None

    def empty(self, like: Any, shape: Sequence[int], element_type: ElementType) -> Any:
        return np.empty(shape, numpy_dtype(element_type))

    def workspace(self, like: Any, size: int) -> Any:
        return np.empty(size, np.uint8)


NUMPY = NumPy()
