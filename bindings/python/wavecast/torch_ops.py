"""Registers each op as `torch.ops.wavecast.NAME` and `NAME_out`.

Both take the op's tensors, and its other arguments in the string `keys`, as in "scheme=token
to=fp8". Each value "?" there stands for the next of `numbers`, which may be symbols. `NAME` returns
a list of results. `NAME_out` writes into the list that is its first argument.
"""

import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import torch

from ._call import COUNTERS, REAL_SCALARS, OpCall, is_operand
from ._shapes import symbolic_outputs
from ._spec import spec_word
from ._torch import TORCH, check_writable
from .errors import InvalidArgumentError

_QUANTIZATION_INPUTS = ("scale", "zero_point", "global_scale", "valid_rows")
# Each op's optional tensors, in their order after x in its schema. map's tensors may have any
# names, so its schema takes a list of tensors and a string of their names.
_TENSORS = {
    "cast": (),
    "math": ("y", "z"),
    "map": (),
    "to_fnuz": (),
    "quantize": (*_QUANTIZATION_INPUTS, "ub"),
    "dequantize": _QUANTIZATION_INPUTS,
    "rmsnorm": ("weight", "residual", *_QUANTIZATION_INPUTS, "ub", "eps"),
    "layernorm": ("weight", "bias", "residual", *_QUANTIZATION_INPUTS, "ub", "eps"),
    "silu_mul": ("y", *_QUANTIZATION_INPUTS, "ub"),
    "gelu_mul": ("y", *_QUANTIZATION_INPUTS, "ub"),
    "softmax": ("valid_rows",),
    "log_softmax": ("valid_rows",),
    "reduce": ("valid_rows",),
}
_library = torch.library.Library("wavecast", "DEF")


@lru_cache(maxsize=4096)
def _parse_keys(op: str, keys: str) -> dict[str, Any]:
    parsed: dict[str, Any] = {}
    for name, _, text in (each.partition("=") for each in shlex.split(keys)):
        is_number = name in COUNTERS or (is_operand(op, name) and text.lower() != "none")
        parsed[name] = (
            (int if name in COUNTERS else float)(text) if is_number and text != "?" else text
        )
    return parsed


def _concrete(op: str, name: str, number: Any) -> Any:
    """Replaces a symbol with a number.

    A key's value can change shapes, so the trace is specialised on it. A launch's scalar cannot, so
    it gets a placeholder, and a new value causes no recompile.
    """
    if not isinstance(number, torch.SymInt | torch.SymFloat):
        return number
    if name in (*COUNTERS, *REAL_SCALARS) or is_operand(op, name):
        return 1
    return int(number) if isinstance(number, torch.SymInt) else float(number)


def _arguments(
    op: str, given: Sequence[Any], keys: str = "", numbers: Sequence[Any] | None = None
) -> dict[str, Any]:
    """The inverse of `dispatch`: from a custom op's arguments to those of an OpCall."""
    if op == "map":
        tensors = dict(zip(given[1].split(), given[0], strict=True))
    else:
        names = ("x", *_TENSORS[op], *COUNTERS)
        tensors = {name: each for name, each in zip(names, given, strict=False) if each is not None}
    absent = {name: "none" for name in ("weight", "bias") if name in _TENSORS[op]}
    parsed = _parse_keys(op, keys)
    placeholders = [name for name, text in parsed.items() if text == "?"]
    filled = {
        name: _concrete(op, name, each)
        for name, each in zip(placeholders, numbers or (), strict=True)
    }
    return absent | parsed | filled | tensors


def _check_devices(given: Sequence[Any]) -> None:
    """One meta tensor sends a call to the fake op, which would leave real outputs unwritten."""
    flat = [each for item in given for each in (item if isinstance(item, list) else [item])]
    if len({each.device for each in flat if isinstance(each, torch.Tensor)}) > 1:
        raise InvalidArgumentError("the tensors are on different devices")


def _register(op: str) -> None:
    optional = "".join(f"Tensor? {name}=None, " for name in (*_TENSORS[op], *COUNTERS))
    schema = "Tensor[] tensors, str names, " if op == "map" else f"Tensor x, {optional}"
    _library.define(f"{op}({schema}*, str keys='', Scalar[]? numbers=None) -> Tensor[]")
    _library.define(
        f"{op}_out(Tensor(a!)[] out, {schema}*, str keys='', Scalar[]? numbers=None) -> ()"
    )

    def run(*given: Any, **rest: Any) -> list[Any]:
        return list(OpCall(op, _arguments(op, given, **rest), None).run())

    def run_out(out: list[Any], *given: Any, **rest: Any) -> None:
        OpCall(op, _arguments(op, given, **rest), out).run()

    def fake(*given: Any, **rest: Any) -> list[Any]:
        _check_devices(given)
        call = OpCall(op, _arguments(op, given, **rest), None, fake_layout=TORCH.layout)
        results = symbolic_outputs(call.signature, torch.broadcast_shapes)
        return [TORCH.empty(call.first_input, *result) for result in results]

    def fake_out(out: list[Any], *given: Any, **rest: Any) -> None:
        _check_devices([*out, *given])
        OpCall(op, _arguments(op, given, **rest), out, fake_layout=TORCH.layout).signature.prepare()

    for name, real_op, fake_op in [(op, run, fake), (f"{op}_out", run_out, fake_out)]:
        _library.impl(name, real_op, "CompositeExplicitAutograd")
        # There is no backward, so a result is a constant to autograd.
        _library.impl(name, torch.library.fallthrough_kernel, "Autograd")
        torch.library.register_fake(f"wavecast::{name}", fake_op, lib=_library)


for _op in _TENSORS:
    _register(_op)


def dispatch(op: str, arguments: Mapping[str, Any], out: Sequence[Any] | None) -> Sequence[Any]:
    """Calls the registered custom op. torch.compile has to be able to trace this function."""
    tensors: dict[str, Any] = {
        name: each for name, each in arguments.items() if isinstance(each, torch.Tensor)
    }
    words, numbers = [], []
    for name, each in arguments.items():
        if isinstance(each, (int, float, torch.SymInt, torch.SymFloat)) and not isinstance(
            each, bool
        ):
            words.append(name + "=?")
            # PyTorch's integers are signed, so a counter is passed as its two's complement.
            numbers.append(
                (each + 2**63) % 2**64 - 2**63 if name in COUNTERS and each >= 2**63 else each
            )
        elif name not in tensors:
            words.append(spec_word(name, each))
    keys = " ".join(words)
    if op == "map":
        given: list[Any] = [list(tensors.values()), " ".join(tensors.keys())]
    else:
        given = [tensors.pop(name, None) for name in ("x", *_TENSORS[op], *COUNTERS)]
        if tensors:
            raise TypeError(f"{op} takes no tensor named {', '.join(tensors.keys())}")
    if out is None:
        return list(getattr(torch.ops.wavecast, op)(*given, keys=keys, numbers=numbers or None))
    for tensor in out:
        check_writable(tensor)
    getattr(torch.ops.wavecast, op + "_out")(list(out), *given, keys=keys, numbers=numbers or None)
    return out
