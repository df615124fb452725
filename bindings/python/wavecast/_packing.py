"""Converts between an array's sizes, which count bytes if it is packed, and counts of elements."""

from collections.abc import Sequence

from ._array_library import Device, Layout
from ._formats import BITS, CODES, ElementType
from .errors import InvalidArgumentError

# A wavecast_tensor without its address: the device, the format's code, the shape and strides in
# elements, and WAVECAST_TENSOR_UNPACKED. Empty strides mean contiguous.
View = tuple[Device, int, Sequence[int], Sequence[int], bool]


def reinterpret(actual: ElementType, wanted: ElementType, array_name: str) -> ElementType:
    """The type in which to read an array of `actual` that has to hold the format of `wanted`.

    uint8 may hold any format of up to 8 bits, and f32 may hold tf32. Otherwise the two must agree.
    """
    has, needs = actual.format, wanted.format
    if has == needs:
        return actual
    if (has == "u8" and BITS[needs] <= 8) or (has, needs) == ("f32", "tf32"):
        return wanted
    raise InvalidArgumentError(f"{array_name} is {has}, not {needs}")


def element_shape(shape: Sequence[int], element_type: ElementType) -> Sequence[int]:
    """The shape in elements of an array of this shape."""
    if not element_type.is_packed:
        return shape
    name = element_type.format
    *rows, size = shape or [1]
    if size * 8 % BITS[name]:
        raise InvalidArgumentError(f"a row of {size} bytes is no whole number of {name}")
    return [*rows, size * 8 // BITS[name]]


def array_shape(shape: Sequence[int], element_type: ElementType) -> Sequence[int]:
    """The shape of the array that holds this shape of elements."""
    if not element_type.is_packed:
        return shape
    name = element_type.format
    *rows, size = shape or [1]
    if size * BITS[name] % 8:
        raise InvalidArgumentError(
            f"a row of {size} {name} elements does not fill whole bytes: pad it, or pass "
            "to_packed=False"
        )
    return [*rows, size * BITS[name] // 8]


def dense_view(device: Device, shape: Sequence[int], element_type: ElementType) -> View:
    """The view of a contiguous array. `shape` counts elements."""
    name, is_packed = element_type
    return device, CODES[name], shape, (), BITS[name] < 8 and not is_packed


def kernel_view(layout: Layout, element_type: ElementType) -> View:
    """The view of an array that is read as `element_type`."""
    shape: Sequence[int]
    strides: Sequence[int]
    device, _, shape, strides = layout
    name, is_packed = element_type
    bits = BITS[name]
    if is_packed:
        *outer, inner = strides or [1]
        bit_strides = [stride * 8 for size, stride in zip(shape, outer, strict=False) if size > 1]
        splits_an_element = any(stride % bits for stride in bit_strides)
        if all(shape) and ((inner != 1 and shape[-1] > 1) or splits_an_element):
            raise InvalidArgumentError(f"packed {name} has to be dense along its last axis")
        shape = element_shape(shape, element_type)
        strides = [*(stride * 8 // bits for stride in outer), 1]
    return device, CODES[name], shape, strides, bits < 8 and not is_packed
