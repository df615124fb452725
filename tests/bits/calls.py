"""Runs one case of a spec."""

import numpy as np
from formats import BY_DTYPE, bits_of, code_dtype, with_canonical_nans
from inputs import TILES, Tensor, arguments_of
from layouts import PACKED_LAYOUTS, lay_out
from specs import formats_of, parse

import wavecast


def call(op, arguments):
    """The op's results, as a list."""
    arguments = dict(arguments)
    leading = [arguments.pop("expr")] if op == "map" else []
    results = getattr(wavecast, op)(*leading, **arguments)
    return list(results) if isinstance(results, tuple) else [results]


def run_case(spec, case, device):
    """The results as dense NumPy arrays, with canonical NaNs."""
    op, keys = parse(spec)
    arguments = {
        name: device.upload(value, name) if isinstance(value, Tensor) else value
        for name, value in arguments_of(spec, case).items()
    }
    results = call(op, arguments)
    # valid_rows leaves rows unwritten, so its results have to start with known contents.
    if case.out != "new" or "valid_rows" in keys:
        out = _outputs(op, keys, case, arguments, results, device)
        results = call(op, arguments | {"out": out})
    return [with_canonical_nans(device.download(each)) for each in results]


def _outputs(op, keys, case, arguments, results, device):
    """Arrays to write into, of the shapes and formats of `results`."""
    is_narrow = min(map(bits_of, formats_of(keys))) < 8
    layout = case.layout if case.out == "given" and case.layout != "broadcast" else "dense"
    out = []
    for index, result in enumerate(results):
        name = BY_DTYPE[device.download(result).dtype.name]
        must_be_dense = is_narrow and name == "u8" and layout not in PACKED_LAYOUTS
        must_be_dense |= index == 1 and keys.get("scale_layout") in TILES
        ones = np.ones(tuple(result.shape), code_dtype(name))
        codes = lay_out(ones, "dense" if must_be_dense else layout)
        out.append(device.upload(Tensor(name, codes), "out"))
    if case.out == "in_place" and case.layout != "broadcast" and op != "reduce":
        x = arguments["x"]
        if not is_narrow and (x.dtype, x.shape) == (out[0].dtype, out[0].shape):
            out[0] = x
        if "residual" in keys:
            out[-2 if "unquantized" in keys else -1] = arguments["residual"]
    return out
