"""From an op's keys and its arrays' types to a kernel. Sizes and addresses play no part."""

from functools import lru_cache
from numbers import Number
from typing import NamedTuple

import numpy as np

from . import _formats, _native
from ._formats import BITS, Stored
from ._packing import read_as
from .errors import InvalidArgumentError

_FORMAT_KEYS = ("to", "via", "from")
_SCALE_FORMATS = {"mx": "e8m0", "nvfp4": "e4m3fn"}


class Prepared(NamedTuple):
    """A spec on a device. Nothing is compiled until it is launched."""

    kernel: _native.Kernel
    keys: dict[str, object]
    # By name, in the kernel's order.
    inputs: dict[str, Stored]
    outputs: dict[str, Stored]


def as_key(value: object) -> object:
    """A number becomes its exact text, since a cache would take 1.0 or True for 1."""
    if isinstance(value, np.generic):
        value = value.item()
    return str(value) if isinstance(value, Number) else value


def _text(name: str, value: object) -> str:
    text = _formats.spelled(value) if name in _FORMAT_KEYS else str(as_key(value))
    if "'" in text or "\0" in text:
        raise InvalidArgumentError(f"{name} cannot be {text!r}")
    return text


def word(name: str, value: object) -> str:
    return f"{name}='{_text(name, value)}'"


def _take_flag(keys: dict[str, object], name: str, default: bool) -> bool:
    text = str(keys.pop(name, default)).lower()
    if text not in ("true", "false", "1", "0"):
        raise InvalidArgumentError(f"{name} is True or False, not {text!r}")
    return text in ("true", "1")


@lru_cache(maxsize=4096)
def prepare(
    context: _native.Context,
    device: tuple[int, int],
    op: str,
    words: tuple[tuple[str, object], ...],
    arrays: tuple[tuple[str, Stored], ...],
    out: Stored | None,
    packs: bool,
) -> Prepared:
    """`out` is the caller's first output. `packs` is the default of `to_packed`."""
    keys, inputs = dict(words), dict(arrays)
    scheme = next((str(value).lower() for name, value in words if name.lower() == "scheme"), "")
    stated = None
    if "from" in keys:
        # What "fp8" means is the device's to say.
        stated = _native.format_name(context.format(_text("from", keys.pop("from")), device))
    from_packed = _take_flag(keys, "from_packed", True)
    names_each = op in ("math", "map")
    for name, stored in arrays:
        if stated and (stored.format == "u8" if names_each else name == "x"):
            inputs[name] = read_as(stored, Stored(stated, from_packed and BITS[stated] < 8), name)
        elif name == "scale" and scheme in _SCALE_FORMATS:
            inputs[name] = read_as(stored, Stored(_SCALE_FORMATS[scheme], False), name)
        elif (op, name, stored.format) == ("dequantize", "x", "u8"):
            raise InvalidArgumentError(
                "dequantize: say what x's bytes hold, as in from_='i4' or from_='u8'"
            )
        keys["from" if name == "x" and not names_each else name] = inputs[name].format
    if stated and all(each.format != stated for each in inputs.values()):
        raise InvalidArgumentError(
            f"from_ is {stated}, but no input is of that format, or of uint8"
        )
    if any(BITS[name] < 8 and not is_packed for name, is_packed in inputs.values()):
        keys["from_packed"] = False

    packs = _take_flag(keys, "to_packed", packs)
    if op != "to_fnuz":
        if out:
            keys.setdefault("to", out.format)
            packs = out.is_packed if BITS[out.format] < 8 else packs
        keys["to_packed"] = packs

    kernel = context.kernel(" ".join([op, *(word(*each) for each in keys.items())]), device)
    if missing := [name for name in kernel.input_names() if name not in inputs]:
        raise TypeError(f"{op} needs an array for {', '.join(missing)}")
    formats = {
        name: _native.format_name(kernel.output_format(i))
        for i, name in enumerate(kernel.output_names())
    }
    return Prepared(
        kernel,
        keys,
        {name: inputs[name] for name in kernel.input_names()},
        {role: Stored(name, packs and BITS[name] < 8) for role, name in formats.items()},
    )
