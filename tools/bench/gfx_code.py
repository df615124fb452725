"""Counts the instructions of casts on gfx942, compared with HIP's own types and with Triton."""

import heapq
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import stock_hiprtc
import triton_kernels
from report import COMMAND, Result, Row, against_best, attempt

PAIRS = [
    ("f32", "f16"),
    ("f16", "f32"),
    ("f32", "bf16"),
    ("bf16", "f32"),
    ("f32", "fp8"),
    ("bf16", "fp8"),
    ("f16", "fp8"),
    ("fp8", "f32"),
    ("fp8", "bf16"),
]
BYTES = {"f32": 4, "f16": 2, "bf16": 2, "fp8": 1}
INSTRUCTION = re.compile(r"^\s+(\w+)\s*(.*?)\s*// ([0-9A-F]+):", re.MULTILINE)


def stored_bytes(name: str) -> int:
    """The bytes that an instruction stores. Under two dwords counts as 0, to ignore tail code."""
    return 4 * int(name[-1]) if re.fullmatch(r"(global|flat|buffer)_store_dwordx\d", name) else 0


def instructions(binary: Path) -> list[tuple[str, str, int]]:
    """The mnemonic, operands and address of each instruction in an AMD code object."""
    listing = subprocess.check_output(["llvm-objdump", "-d", binary], text=True)
    return [(name, operands, int(at, 16)) for name, operands, at in INSTRUCTION.findall(listing)]


def cheapest_path(binary: Path, min_bytes: int = 1) -> tuple[int, int]:
    """Finds the path with the fewest vector instructions that stores at least `min_bytes`.

    Returns that count, and the bytes that the path stores. The search is Dijkstra's.
    """
    code = instructions(binary)
    index_at = {address: i for i, (_, _, address) in enumerate(code)}
    paths, seen = [(0, 0, 0)], set()
    while paths:
        cost, stored, i = heapq.heappop(paths)
        if (stored, i) in seen:
            continue
        seen.add((stored, i))
        name, operands, address = code[i]
        if name == "s_endpgm":
            if stored >= min_bytes:
                return cost, stored
            continue
        if "branch" in name:
            # The operand is a signed 16-bit count of dwords from the next instruction.
            words = (int(operands) + 2**15) % 2**16 - 2**15
            heapq.heappush(paths, (cost, stored, index_at[address + 4 + 4 * words]))
        if name != "s_branch":
            heapq.heappush(
                paths, (cost + name.startswith("v_"), stored + stored_bytes(name), i + 1)
            )
    raise RuntimeError(f"{binary} has no path with a wide store")


def occupancy(binary: Path) -> int:
    """The waves per SIMD that the kernel's VGPR count allows, or 0 if it uses scratch memory."""
    notes = subprocess.check_output(["llvm-readelf", "--notes", binary], text=True)
    fields = {name: int(value) for name, value in re.findall(r"\.(\w+):\s+(\d+)\n", notes)}
    return (
        0
        if fields["private_segment_fixed_size"]
        else min(8, 512 // (-(-fields["vgpr_count"] // 8) * 8))
    )


def compile_ours(spec: str, binary: Path) -> None:
    flags = ["--target", "gfx942", "--compiler", "hiprtc", "--binary", str(binary)]
    subprocess.run([COMMAND, "show", *spec.split(), *flags], check=True, capture_output=True)


def cast_row(
    source: str, result: str, stock: stock_hiprtc.StockHiprtc, folder: Path
) -> Iterator[Row]:
    ours, theirs = folder / "ours", folder / "theirs"
    compile_ours(f"cast from={source} to={result}", ours)
    count, stored = cheapest_path(ours)
    lanes = stored // BYTES[result]
    peers = {"Triton": triton_kernels.compile_cast_for_gfx942(source, result, lanes)}
    if {source, result} <= set(stock_hiprtc.TYPES):
        peers["HIP's types"] = stock.compile(stock_hiprtc.cast(source, result, lanes))[0]
    costs, most_waves = {"wavecast": count / lanes}, 0
    for peer, binary in peers.items():
        theirs.write_bytes(binary)
        costs[peer] = cheapest_path(theirs, stored)[0] / lanes
        most_waves = max(most_waves, occupancy(theirs))
    work = f"gfx942, {source} to {result} (waves: {occupancy(ours)}, peer {most_waves})"
    yield against_best(work, costs, "instr", 1)


def rows() -> Iterator[Result]:
    stock = stock_hiprtc.StockHiprtc()
    with tempfile.TemporaryDirectory() as folder:
        for source, result in PAIRS:
            work = f"gfx942, {source} to {result}"
            yield from attempt(work, cast_row, source, result, stock, Path(folder))
