"""Describes how two builds' results for a case differ."""

import numpy as np
from formats import BY_DTYPE, code_dtype, dtype_of
from inputs import Tensor, arguments_of


def describe_difference(spec, case, old_results, new_results):
    """The first element that differs, with the inputs at its index. None if all are equal."""
    for number, (old, new) in enumerate(zip(old_results, new_results, strict=True)):
        if (old.shape, old.itemsize) != (new.shape, new.itemsize):
            return (
                f"{case}: result {number} is {new.shape} {new.dtype}, not {old.shape} {old.dtype}"
            )
        wrong = np.argwhere(_codes(old) != _codes(new))
        if len(wrong) == 0:
            continue
        index = tuple(wrong[0].tolist())
        line = f"{case}: {len(wrong)} of {old.size} in result {number}; at {index} "
        line += f"{_element(old, index)} became {_element(new.view(old.dtype), index)}"
        for name, array in _inputs(spec, case, old.shape).items():
            line += f", {name}={_element(array, index)}"
        return line
    return None


def _inputs(spec, case, shape):
    """The inputs that correspond element by element to a result of this shape."""
    found = {}
    for name, value in arguments_of(spec, case).items():
        if not isinstance(value, Tensor):
            continue
        array = value.codes.view(dtype_of(value.format))
        if array.shape == shape:
            found[name] = array
        elif "_mul " in spec and shape and array.shape == (*shape[:-1], 2 * shape[-1]):
            pairs = array[..., ::2], array[..., 1::2]
            found["gate"], found["up"] = pairs if "interleaved" in spec else np.split(array, 2, -1)
    return found


def _codes(array):
    return array.view(code_dtype(BY_DTYPE[array.dtype.name]))


def _element(array, index):
    return f"{array[index]} ({int(_codes(array)[index]):#x})"
