"""seeds.py FOLDER: writes first inputs for each fuzz target into FOLDER/TARGET."""

import io
import struct
import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = ROOT / "tests/golden/1"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def fields(*items):
    return b"".join(struct.pack("<Q", len(item)) + item for item in items)


def seeds():
    entries = [path.read_bytes() for path in GOLDEN.glob("cache/*/*.wavecast")]
    packed = {"wavecast:x": '{"format": "i4", "shape": [2, 2], "packed": true}'}
    return {
        "bundle": [(GOLDEN / "kernels.bundle").read_bytes()],
        "elf": [entry[entry.index(b"\x7fELF") :] for entry in entries],
        "entry": entries,
        "expression": ["x > 0 ? -sigmoid(1.5e3 * y) : bf16(fma(x, y, 0x1p2)) / !z"],
        "includes": ['-DA=1 -U B\n#include "a.h"\n# include <cmath>\n#if __has_include(<b>)\r\n'],
        "manifest": [(GOLDEN / "manifest.jsonl").read_bytes(), '[{"op":"a"}]'.encode("utf-16")],
        "npy": [npy(np.ones((2, 3), ">f4", order="F")), npy(np.array(1, "u1"))],
        "protocol": [fields(b"\1", b"log", b"code"), fields(b"\1", *[fields(b"a")] * 6)],
        "safetensors": [save({"x": np.ones(2, "u1"), "y": np.ones((1, 2), "f2")}, packed)],
        "settings": ["redis://u:p%40@[::1]:1/2?timeout=3", "1.5GiB", "gfx90a:xnack-", "sm_90a"],
        "spec": [
            "cast from=f32 to=fp8 round=up saturate=false",
            "map expr='x * s + y' s=scalar y=e2m1 to=i4",
            "rmsnorm from=bf16 eps=1e-5 residual=true scheme=group group=64 ub=3 pow2=true",
            "dequantize from=u4 scheme=group axis=0 zero_point=i8",
        ],
    }


if __name__ == "__main__":
    for target, inputs in seeds().items():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        for number, data in enumerate(inputs):
            (folder / f"seed{number}").write_bytes(data.encode() if isinstance(data, str) else data)
