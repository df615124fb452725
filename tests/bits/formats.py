"""The number formats. The sample holds each element as its code, an unsigned integer."""

import ml_dtypes
import numpy as np

FLOAT_DTYPES = {
    "f64": "float64",
    "f32": "float32",
    "tf32": "float32",
    "f16": "float16",
    "bf16": "bfloat16",
    "e5m2": "float8_e5m2",
    "e4m3fn": "float8_e4m3fn",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2fnuz": "float8_e5m2fnuz",
    "e2m3": "float6_e2m3fn",
    "e3m2": "float6_e3m2fn",
    "e2m1": "float4_e2m1fn",
    "e8m0": "float8_e8m0fnu",
}
DTYPES = {
    **FLOAT_DTYPES,
    **{f"i{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    "bool": "bool",
}
BY_DTYPE = {dtype: name for name, dtype in DTYPES.items() if name != "tf32"}

# For each format with several NaNs, the largest code that is positive and not a NaN.
LAST_NON_NAN = {
    "f64": 0x7FF0 << 48,
    "f32": 0x7F80 << 16,
    "tf32": 0x7F80 << 16,
    "f16": 0x7C00,
    "bf16": 0x7F80,
    "e5m2": 0x7C,
    "e4m3fn": 0x7E,
}


def dtype_of(name):
    return np.dtype(getattr(ml_dtypes, DTYPES[name], DTYPES[name]))


def code_dtype(name):
    return np.dtype(f"u{dtype_of(name).itemsize}")


def limits(name):
    return (ml_dtypes.finfo if name in FLOAT_DTYPES else ml_dtypes.iinfo)(dtype_of(name))


def bits_of(name):
    return 8 if name == "bool" else limits(name).bits


def encode(numbers, name):
    """The codes of f64 numbers, which are clamped to the format's finite range first."""
    if name == "bool":
        return (numbers > 0).astype(np.uint8)
    if name not in FLOAT_DTYPES:
        low, high = max(int(limits(name).min), -(2**62)), min(int(limits(name).max), 2**62)
        whole = np.clip(numbers, float(low), float(high)).astype(np.int64)
        return truncate(whole.view(np.uint64), name)
    if name == "e8m0":
        return np.clip(np.frexp(numbers)[1] + 126, 0, 254).astype(np.uint8)
    largest = float(limits(name).max)
    clamped = np.clip(numbers, -largest, largest)
    if name == "f64":
        return clamped.view(np.uint64)
    # The step through f32 is explicit, since versions of ml_dtypes need not agree on taking it.
    return clamped.astype(np.float32).astype(dtype_of(name)).view(code_dtype(name))


def truncate(words, name):
    """Codes from the low bits of 64-bit words."""
    return (words & np.uint64(2 ** bits_of(name) - 1)).astype(code_dtype(name))


def pack(codes, name):
    """Each row's codes as bytes, with the first element in the low bits."""
    bits = np.unpackbits(codes[..., None], axis=-1, count=bits_of(name), bitorder="little")
    return np.packbits(bits.reshape(*codes.shape[:-1], -1), axis=-1, bitorder="little")


def with_canonical_nans(array):
    """A contiguous copy in which every NaN has the same sign and payload."""
    name = BY_DTYPE[array.dtype.name]
    codes = np.array(array.view(code_dtype(name)), order="C")
    if name in LAST_NON_NAN:
        magnitude = codes.dtype.type(2 ** (bits_of(name) - 1) - 1)
        codes[(codes & magnitude) > codes.dtype.type(LAST_NON_NAN[name])] = magnitude
    return codes.view(array.dtype)
