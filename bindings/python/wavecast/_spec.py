"""Builds a spec from an op's keys and its arrays' types, and finds that spec's kernel."""

from functools import lru_cache
from numbers import Number
from typing import NamedTuple

import numpy as np

from . import _formats, _native
from ._array_library import Device
from ._formats import BITS, ElementType
from ._packing import reinterpret
from .errors import InvalidArgumentError

_FORMAT_KEYS = ("to", "via", "from")
# The format in which each scheme reads scales that are passed as uint8.
_SCALE_FORMATS = {"mx": "e8m0", "nvfp4": "e4m3fn"}


class PreparedKernel(NamedTuple):
    """A spec's kernel on a device. Nothing is compiled until its first launch."""

    kernel: _native.Kernel
    # By name, in the kernel's order.
    inputs: dict[str, ElementType]
    outputs: dict[str, ElementType]


def key_value(value: object) -> object:
    """Turns a number into its exact text, since to `lru_cache` 1, 1.0 and True are one key."""
    if isinstance(value, np.generic):
        value = value.item()
    return str(value) if isinstance(value, Number) else value


def _value_text(name: str, value: object) -> str:
    text = _formats.spelling(value) if name in _FORMAT_KEYS else str(key_value(value))
    if "'" in text or "\0" in text:
        raise InvalidArgumentError(f"{name} cannot be {text!r}")
    return text


def spec_word(name: str, value: object) -> str:
    """A key and its value, as a spec spells them."""
    return f"{name}='{_value_text(name, value)}'"


def _pop_flag(keys: dict[str, object], name: str, default: bool) -> bool:
    text = str(keys.pop(name, default)).lower()
    if text not in ("true", "false", "1", "0"):
        raise InvalidArgumentError(f"{name} is True or False, not {text!r}")
    return text in ("true", "1")


@lru_cache(maxsize=4096)
def prepare(
    context: _native.Context,
    device: Device,
    op: str,
    given_keys: tuple[tuple[str, object], ...],
    arrays: tuple[tuple[str, ElementType], ...],
    out: ElementType | None,
    packs_by_default: bool,
) -> PreparedKernel:
    """`out` is the type of the caller's first output, if there is one."""
    keys, inputs = dict(given_keys), dict(arrays)
    scheme = next(
        (str(value).lower() for name, value in given_keys if name.lower() == "scheme"), ""
    )
    from_format = None
    if "from" in keys:
        # The device decides which format an alias such as "fp8" means.
        from_format = _native.format_name(
            context.format(_value_text("from", keys.pop("from")), device)
        )
    from_packed = _pop_flag(keys, "from_packed", True)
    # These ops have a key for each input's format. In the others, `from` is the format of x.
    has_key_per_input = op in ("math", "map")
    for name, element_type in arrays:
        if from_format and (element_type.format == "u8" if has_key_per_input else name == "x"):
            inputs[name] = reinterpret(
                element_type, ElementType(from_format, from_packed and BITS[from_format] < 8), name
            )
        elif name == "scale" and scheme in _SCALE_FORMATS:
            inputs[name] = reinterpret(
                element_type, ElementType(_SCALE_FORMATS[scheme], False), name
            )
        elif (op, name, element_type.format) == ("dequantize", "x", "u8"):
            raise InvalidArgumentError(
                "dequantize: say what x's bytes hold, as in from_='i4' or from_='u8'"
            )
        keys["from" if name == "x" and not has_key_per_input else name] = inputs[name].format
    if from_format and all(each.format != from_format for each in inputs.values()):
        raise InvalidArgumentError(
            f"from_ is {from_format}, but no input is of that format, or of uint8"
        )
    if any(BITS[name] < 8 and not is_packed for name, is_packed in inputs.values()):
        keys["from_packed"] = False

    to_packed = _pop_flag(keys, "to_packed", packs_by_default)
    if op != "to_fnuz":
        if out:
            keys.setdefault("to", out.format)
            to_packed = out.is_packed if BITS[out.format] < 8 else to_packed
        keys["to_packed"] = to_packed

    kernel = context.kernel(" ".join([op, *(spec_word(*each) for each in keys.items())]), device)
    if missing := [name for name in kernel.input_names() if name not in inputs]:
        raise TypeError(f"{op} needs an array for {', '.join(missing)}")
    formats = {
        name: _native.format_name(kernel.output_format(i))
        for i, name in enumerate(kernel.output_names())
    }
    return PreparedKernel(
        kernel,
        {name: inputs[name] for name in kernel.input_names()},
        {name: ElementType(each, to_packed and BITS[each] < 8) for name, each in formats.items()},
    )
