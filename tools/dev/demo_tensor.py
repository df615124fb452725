"""Writes and prints the tensor of `./dev demo`, with the standard library alone."""

import math
import struct
import sys
from pathlib import Path

VALUES = (0.1, -1.0625, math.pi, 17.0, 300.0, 1000.0, 0.003, 0.0001)


def write(path: Path) -> None:
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({len(VALUES)},), }}"
    # With the 10 bytes before it, the .npy header is padded to 128 bytes.
    text = header.ljust(117).encode() + b"\n"
    data = struct.pack(f"<{len(VALUES)}f", *VALUES)
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + data)


def read(path: Path) -> tuple[float, ...]:
    return struct.unpack(f"<{len(VALUES)}f", path.read_bytes()[-4 * len(VALUES) :])


def compare(before: Path, after: Path) -> None:
    for label, path in (("f32", before), ("e4m3fn", after)):
        print(f"{label:<7}", *(f"{value:>10.6g}" for value in read(path)))


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(Path(sys.argv[2]))
    else:
        compare(Path(sys.argv[2]), Path(sys.argv[3]))
