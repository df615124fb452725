"""Finds the adapter for the library that an array belongs to."""

import sys
from functools import cache

import numpy as np

from ._array_library import ArrayLibrary
from ._dlpack import DLPACK
from ._numpy import NUMPY


@cache
def _library_of_type(cls: type) -> ArrayLibrary | None:
    if issubclass(cls, np.ndarray):
        return NUMPY
    # PyTorch is optional and slow to import, so its adapter is loaded at the first tensor.
    if "torch" in sys.modules and issubclass(cls, sys.modules["torch"].Tensor):
        from ._torch import TORCH

        return TORCH
    return None


def find_library(value: object) -> ArrayLibrary | None:
    """None if `value` is not an array."""
    cls: type = type(value)
    library = _library_of_type(cls)
    if library is None and hasattr(value, "__dlpack__") and not isinstance(value, type):
        return DLPACK
    return library


def library_of(array: object, name: str = "the argument") -> ArrayLibrary:
    """Raises a TypeError about `name` if `array` is not an array."""
    library = find_library(array)
    if library is None:
        raise TypeError(f"{name} is a {type(array).__name__}, not an array or tensor")
    return library
