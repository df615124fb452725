"""The values of the sample's inputs.

They come from integers and IEEE arithmetic, with no libm, so they are the same on every machine.
Each public function returns codes of the format `name`, in an array of shape (rows, width).
"""

import math

import numpy as np
from formats import (
    FLOAT_DTYPES,
    LAST_NON_NAN,
    bits_of,
    code_dtype,
    dtype_of,
    encode,
    limits,
    truncate,
)

# Factors with few bits, so that their products with a narrow format's ties are exact.
SHORT_FACTORS = [1, 1, 1, 0.5, 2, 0.125, 3, 0.75, 1.25, 7, 0.4375]


def _exponent_range(name):
    if name == "f64":
        return -160, 135  # a little beyond f32's, to which most ops round it
    if name in FLOAT_DTYPES:
        info = limits(name)
        return info.minexp - info.nmant - 1, info.maxexp
    return 0, bits_of(name)


def normal(draws, name, shape):
    """Like a model's activations. One row in four has heavy tails."""
    numbers = draws.normal(shape)
    numbers[2::4] *= numbers[2::4] * numbers[2::4]
    low, high = (-5, 3) if name in FLOAT_DTYPES else (0, bits_of(name) - 2)
    return encode(np.ldexp(numbers, draws.integers(low, high, (shape[0], 1))), name)


def magnitudes(draws, name, shape):
    """Each row has a magnitude of its own, and they span the format from its subnormals up."""
    low, high = _exponent_range(name)
    rows, span = shape[0], high - low + 1
    exponents = low + (np.arange(rows) * span + draws.integers(0, span - 1, (rows,))) // rows
    return encode(np.ldexp(draws.normal(shape), exponents[:, None]), name)


def bits(draws, name, shape):
    return truncate(draws.bits(shape), name)


def finite_bits(draws, name, shape):
    codes = bits(draws, name, shape)
    if name in LAST_NON_NAN:
        top_exponent_bit = codes.dtype.type(2 ** (bits_of(name) - 2))
        codes[~np.isfinite(_decode(codes, name))] ^= top_exponent_bit
    return codes


def every_code(draws, name, shape):
    """All the codes in order, over and over. Formats of over 16 bits get random ones."""
    if bits_of(name) > 16:
        return bits(draws, name, shape)
    return truncate(np.arange(math.prod(shape), dtype=np.uint64).reshape(shape), name)


def short_mantissas(draws, name, shape):
    """Numbers that are exact or a tie in some narrower format, and their neighbours."""
    low, high = _exponent_range(name)
    wide = draws.integers(low, high, shape)
    usual = draws.integers(max(low, -26), min(high, 17), shape)
    exponents = np.where(draws.integers(0, 3, shape) == 0, wide, usual)
    precision = draws.choices([1, 2, 3, 4, 5, 8, 9, 11, 12, 25], shape)
    mantissas = np.rint(np.ldexp(draws.normal(shape), precision - 1))
    return _nudge(draws, encode(np.ldexp(mantissas, exponents - precision), name), name)


def ties(draws, name, shape, element, largest, group):
    """Numbers that are halfway between two of the format `element` once they are scaled.

    Each group's amax is `largest` times a short factor, so its scale is that factor.
    """
    if element in FLOAT_DTYPES:
        grid = _decode(np.arange(2 ** (bits_of(element) - 1), dtype=np.uint8), element)
    else:
        grid = np.arange(min(int(limits(element).max), 2048) + 1.0)
    grid = grid[np.isfinite(grid)]
    halfway = (grid[1:] + grid[:-1]) / 2
    halfway = np.append(halfway[halfway < largest], 0)
    numbers = draws.choices(np.concatenate([halfway, -halfway]), shape)
    factors = draws.choices(SHORT_FACTORS, (shape[0], 1))
    codes = _nudge(draws, encode(numbers * factors, name), name)
    codes[:, ::group] = encode(largest * factors, name)
    return codes


def specials(draws, name, shape):
    """Rows of normal values, partly or wholly replaced by zeros, extremes, Infs or NaNs.

    Each row gets one kind of special value, since one NaN hides all else in a sum.
    """
    codes = normal(draws, name, shape)
    kinds = _special_codes(draws, name)
    rows, width = shape
    for index in range(rows) if rows <= 64 else draws.integers(0, rows - 1, (64,)):
        row, kind = codes[index], draws.pick(kinds)
        amount = draws.pick(["one", "one", "last", "few", "few", "start", "end", "all", "offset"])
        if amount == "offset":  # a mean far above the deviation, or a constant row
            spread = draws.pick([0, 0.01, 1])
            row[:] = encode(draws.normal((width,)) * spread + draws.pick([-100, 3, 1000]), name)
            continue
        middle = draws.pick(range(width))
        where = {
            "one": [middle],
            "last": [-1],
            "few": draws.integers(0, width - 1, (width // 16 + 2,)),
            "start": slice(middle),
            "end": slice(middle, None),
            "all": slice(None),
        }[amount]
        row[where] = draws.choices(kind, row[where].shape)
    return codes


def _special_codes(draws, name):
    """An array of codes for each kind of special value."""
    sign = 2 ** (bits_of(name) - 1)
    kinds = [[0], [sign], [0, sign], [1, 2, 3, sign + 1], [sign - 1, 2 * sign - 1]]
    if name in LAST_NON_NAN:
        inf = LAST_NON_NAN[name]
        nans = [inf + 1, sign - 1, *draws.integers(inf + 1, sign - 1, (6,)).tolist()]
        kinds += [[inf], [sign + inf], [sign + inf], [inf - 1, sign + inf - 1], [inf - 1]]
        kinds += [nans, [sign + nan for nan in nans], [inf, sign + inf, nans[2], 0, sign]]
    return [np.array(kind, code_dtype(name)) for kind in kinds]


def _nudge(draws, codes, name):
    """Moves one code in four to a neighbour. Zeros stay, since the code before a zero is a NaN."""
    steps = draws.choices([0, 0, 0, 0, 0, 0, 1, -1], codes.shape).view(np.uint64)
    moved = truncate(codes.astype(np.uint64) + steps, name)
    return np.where(_decode(codes, name) == 0, codes, moved)


def _decode(codes, name):
    with np.errstate(invalid="ignore"):
        return codes.view(dtype_of(name)).astype(np.float64)
