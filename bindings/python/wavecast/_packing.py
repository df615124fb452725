"""Between what an array's dtype counts and the elements that a kernel counts."""

from collections.abc import Sequence

from ._arrays import Layout
from ._formats import BITS, CODES, Stored
from .errors import InvalidArgumentError

View = tuple[tuple[int, int], int, Sequence[int], Sequence[int], bool]


def read_as(stored: Stored, wanted: Stored, role: str, owner: str = "") -> Stored:
    """Gives a format to bytes, or to the f32 that holds tf32. Any other array must have it."""
    has, name = stored.format, wanted.format
    if has == name:
        return stored
    if (has == "u8" and BITS[name] <= 8) or (has, name) == ("f32", "tf32"):
        return wanted
    raise InvalidArgumentError(f"{owner}{role} is {has}, not {name}")


def element_shape(shape: Sequence[int], stored: Stored) -> Sequence[int]:
    if not stored.is_packed:
        return shape
    *rows, size = shape or [1]
    if size * 8 % BITS[stored.format]:
        raise InvalidArgumentError(f"a row of {size} bytes is no whole number of {stored.format}")
    return [*rows, size * 8 // BITS[stored.format]]


def stored_shape(shape: Sequence[int], stored: Stored) -> Sequence[int]:
    if not stored.is_packed:
        return shape
    *rows, size = shape or [1]
    if size * BITS[stored.format] % 8:
        raise InvalidArgumentError(
            f"a row of {size} {stored.format} elements does not fill whole bytes: pad it, or pass "
            "to_packed=False"
        )
    return [*rows, size * BITS[stored.format] // 8]


def dense_view(device: tuple[int, int], shape: Sequence[int], stored: Stored) -> View:
    """The shape counts elements."""
    return device, CODES[stored.format], shape, (), BITS[stored.format] < 8 and not stored.is_packed


def view(layout: Layout, stored: Stored) -> View:
    shape: Sequence[int]
    strides: Sequence[int]
    device, _, shape, strides = layout
    name, is_packed = stored
    bits = BITS[name]
    if is_packed:
        *outer, inner = strides or [1]
        steps = [stride * 8 for size, stride in zip(shape, outer, strict=False) if size > 1]
        if all(shape) and ((inner != 1 and shape[-1] > 1) or any(step % bits for step in steps)):
            raise InvalidArgumentError(f"packed {name} has to be dense along its last axis")
        shape, strides = element_shape(shape, stored), [*(step * 8 // bits for step in outer), 1]
    return device, CODES[name], shape, strides, bits < 8 and not is_packed
