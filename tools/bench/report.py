"""A benchmark's results, as a table, JSON or a chart."""

import importlib.metadata
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
COMMAND = BUILD / "bin/wavecast"


@dataclass
class Row:
    """Two costs of the same work. Less is better, so a ratio above 1 favours wavecast."""

    work: str
    peer: str
    unit: str
    ours: float
    theirs: float
    target: float | None

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.ratio < self.target

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "ratio": self.ratio, "missed": self.is_missed}


def mean_row(work: str, rows: Sequence[Row], target: float) -> Row:
    ours, theirs = (
        statistics.geometric_mean(costs)
        for costs in zip(*((row.ours, row.theirs) for row in rows), strict=True)
    )
    return Row(work, "the best of each", rows[0].unit, ours, theirs, target)


def against_best(work: str, costs: dict[str, float], unit: str, target: float | None) -> Row:
    peer = min((name for name in costs if name != "wavecast"), key=lambda name: costs[name])
    return Row(work, peer, unit, costs["wavecast"], costs[peer], target)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _print_columns(*cells: str) -> None:
    note("{:46} {:>8} {:5} {:>8} {:16} {:>6}  {}".format(*cells).rstrip())


def print_heading() -> None:
    _print_columns("work", "wavecast", "unit", "peer", "which peer", "ratio", "target")


def print_row(row: Row) -> None:
    goal = "" if row.target is None else f"{row.target:.3g}{', MISSED' * row.is_missed}"
    ours, theirs = (f"{cost:.{0 if cost >= 100 else 2}f}" for cost in (row.ours, row.theirs))
    _print_columns(row.work, ours, row.unit, theirs, row.peer, f"{row.ratio:.2f}", goal)


def versions() -> dict[str, str]:
    """Of the peers that are installed, and of wavecast if its command is at hand."""
    found = {
        name: package.version
        for name in ("torch", "triton", "onnxruntime", "ml_dtypes", "numpy")
        for package in importlib.metadata.distributions(name=name)
    }
    for command in (COMMAND, BUILD.parent / "bin/wavecast"):  # The second is a pack's.
        if command.exists():
            printed = subprocess.check_output([command, "--version"], text=True)
            found["wavecast"] = printed.split()[-1]
    return found


def _host() -> dict[str, object]:
    described = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", described)
    return {
        "cpu": model and model[1],
        "avx512": "avx512f" in described,
        "cores": len(os.sched_getaffinity(0)),
    }


# A suite may add to it.
MACHINE = _host()


def draw_chart(rows: Sequence[Row], path: Path) -> None:
    """Of the rows that have a target."""
    shown = [row for row in reversed(rows) if row.target]
    if not shown:
        note(f"'{path}' is not drawn, since nothing was measured")
        return

    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1 + 0.24 * len(shown)), layout="constrained")
    axes = figure.subplots()
    labels = [f"{row.work} / {row.peer}" for row in shown]
    colours = ["#d55e00" if row.is_missed else "#0072b2" for row in shown]
    axes.barh(labels, [row.ratio for row in shown], color=colours)
    axes.scatter([row.target for row in shown], labels, marker="|", color="black", s=150, zorder=3)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel("the peer's cost over wavecast's; | is the target, and orange misses it")
    axes.margins(y=0.01)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "wavecast"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix.lower() == ".svg" else None)
