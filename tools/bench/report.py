"""A benchmark's results, as a table, JSON or a chart."""

import importlib.metadata
import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
COMMAND = BUILD / "bin/wavecast"


@dataclass
class Row:
    """The cost of the same work in wavecast and in a peer. A ratio above 1 favours wavecast."""

    work: str
    peer: str
    unit: str
    ours: float
    theirs: float
    # The lowest acceptable ratio, if there is one.
    target: float | None

    @property
    def ratio(self) -> float:
        """A cost of 0 for wavecast, as a count of waits may be, gives a ratio of 1."""
        return self.theirs / self.ours if self.ours else 1

    @property
    def is_missed(self) -> bool:
        return self.target is not None and self.ratio < self.target

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "ratio": self.ratio, "missed": self.is_missed}


@dataclass
class Failure:
    work: str
    error: str


@dataclass
class Skipped:
    work: str
    reason: str


Result = Row | Failure | Skipped


def describe(error: Exception) -> str:
    """An exception as one line. For a command that failed, the line has its standard error."""
    text = str(error)
    if isinstance(error, subprocess.CalledProcessError) and error.stderr:
        text = os.fsdecode(error.stderr)
    return f"{type(error).__name__}: {' '.join(text.split())[:300]}"


def attempt(work: str, measure: Callable[..., Iterable[Result]], *args: object) -> Iterator[Result]:
    """The results of `measure(*args)`, which end with a Failure if it raises."""
    try:
        yield from measure(*args)
    except Exception as error:
        yield Failure(work, describe(error))


def against_limit(work: str, unit: str, ours: float, limit: float) -> Row:
    return Row(work, "the limit", unit, ours, limit, 1)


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
    note("{:58} {:>8} {:6} {:>8} {:16} {:>6}  {}".format(*cells).rstrip())


def _print_row(row: Row) -> None:
    goal = "" if row.target is None else f"{row.target:.3g}{', MISSED' * row.is_missed}"
    ours, theirs = (f"{cost:.{0 if cost >= 100 else 2}f}" for cost in (row.ours, row.theirs))
    _print_columns(row.work, ours, row.unit, theirs, row.peer, f"{row.ratio:.2f}", goal)


def versions() -> dict[str, str]:
    """The versions of the peers that are installed, and of wavecast if its CLI is found."""
    found = {
        name: package.version
        for name in ("torch", "triton", "onnxruntime", "ml_dtypes", "numpy")
        for package in importlib.metadata.distributions(name=name)
    }
    for command in (COMMAND, BUILD.parent / "bin/wavecast"):  # The second is from `./dev pack`.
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


# Describes the machine in the JSON report. The GPU suite adds the GPU's name.
MACHINE = _host()


def _print_first_few(label: str, names: Sequence[str]) -> None:
    shown = 8
    for name in names[:shown]:
        note(f"{label}: {name}")
    if len(names) > shown:
        note(f"{label}: {len(names) - shown} more")


class Report:
    """Prints each result as it comes, and keeps the JSON file, if there is one, up to date."""

    def __init__(self, path: Path | None) -> None:
        self.rows: list[Row] = []
        self.failures: list[Failure] = []
        self.skipped: list[Skipped] = []
        self._path, self._versions, self._start = path, versions(), time.monotonic()
        _print_columns("work", "wavecast", "unit", "peer", "which peer", "ratio", "target")

    def add(self, result: Result) -> None:
        if isinstance(result, Row):
            self.rows.append(result)
            _print_row(result)
        elif isinstance(result, Failure):
            self.failures.append(result)
            note(f"{result.work}: FAILED: {result.error}")
        else:
            self.skipped.append(result)
        # A pipe or a device cannot be rewritten.
        if self._path and (self._path.is_file() or not self._path.exists()):
            self._path.write_text(self._json(is_complete=False) + "\n")

    def finish(self, is_complete: bool) -> None:
        if self._path:
            self._path.write_text(self._json(is_complete) + "\n")
        else:
            print(self._json(is_complete))
        missed = sorted((row for row in self.rows if row.is_missed), key=lambda row: row.ratio)
        note("")
        _print_first_few("missed", [f"{row.work} (ratio {row.ratio:.2f})" for row in missed])
        _print_first_few("failed", [failure.work for failure in self.failures])
        for reason, count in Counter(each.reason for each in self.skipped).items():
            note(f"skipped: {count}, since {reason}")
        note(
            f"{len(self.rows)} measured, {len(missed)} missed a target, "
            f"{len(self.failures)} failed, in {time.monotonic() - self._start:.0f} s"
        )

    def _json(self, is_complete: bool) -> str:
        return json.dumps(
            {
                "machine": MACHINE,
                "versions": self._versions,
                "complete": is_complete,
                "rows": [row.as_json() for row in self.rows],
                "failures": [asdict(failure) for failure in self.failures],
                "skipped": [asdict(each) for each in self.skipped],
            }
        )


def draw_chart(rows: Sequence[Row], path: Path) -> None:
    """Draws a bar for the ratio of each row that has a target."""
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
