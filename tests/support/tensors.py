"""Reading results with the safetensors library, and expected codes from ml_dtypes."""

import ml_dtypes
import numpy as np
import safetensors

ML_DTYPES = {
    "bf16": ml_dtypes.bfloat16,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


def load(path):
    return dict(safetensors.deserialize(path.read_bytes()))


def packed(codes, bits):
    """One-byte codes, packed with the least significant bits first."""
    fields = np.unpackbits(codes.view(np.uint8).reshape(-1, 1), axis=1, bitorder="little")
    return np.packbits(fields[:, :bits], bitorder="little").tobytes()


def expected_bytes(values, name):
    codes = values.astype(ML_DTYPES[name])
    bits = ml_dtypes.finfo(codes.dtype).bits
    return codes.tobytes() if bits >= 8 else packed(codes, bits)


def values_of(stored):
    """A tensor of `load`, in f32."""
    names = {"BF16": "bf16", "F8_E4M3": "e4m3fn", "F8_E4M3FNUZ": "e4m3fnuz"}
    dtype = np.float32 if stored["dtype"] == "F32" else ML_DTYPES[names[stored["dtype"]]]
    return np.frombuffer(stored["data"], dtype).reshape(stored["shape"]).astype(np.float32)
