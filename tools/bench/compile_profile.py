"""Where Clang's time goes on a kernel for gfx942, by its own -ftime-trace."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from report import BUILD, COMMAND, note

# What hipRTC is given for an op, in jit/compilers/flags.cpp.
FLAGS = (
    "-x hip --offload-arch=gfx942 --offload-device-only -nogpuinc -nogpulib -std=c++17 -O2 "
    "-ffp-contract=off -fdelayed-template-parsing -w -S "
    "-fno-slp-vectorize -fno-vectorize -Xclang -disable-lifetime-markers"
)


def phases(source: bytes) -> dict[str, float]:
    """The milliseconds that each phase of the compile takes."""
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        paths = [f"-I{BUILD.parent / 'kernels_src'}", "-Xclang", f"-ftime-trace={trace}"]
        command = ["clang++", *FLAGS.split(), *paths, "-o", "-", "-"]
        subprocess.run(command, input=source, stdout=subprocess.DEVNULL, check=True)
        events = json.loads(trace.read_text())["traceEvents"]
    spent = {event["name"]: event["dur"] / 1000 for event in events if "dur" in event}
    templates = spent.get("Total PerformPendingInstantiations", 0)
    return {
        "parsing and IR": spent["Total Frontend"] - templates,
        "templates": templates,
        "optimiser": spent["Total Optimizer"],
        "code generation": spent["Total CodeGenPasses"],
    }


def print_profile(spec: str) -> None:
    source = subprocess.check_output(
        [COMMAND, "show", *spec.split(), "--target", "gfx942", "--source"]
    )
    runs = [phases(source) for _ in range(5)]
    medians = (f"{name} {statistics.median(run[name] for run in runs):.0f}" for name in runs[0])
    note(f"Clang's ms on '{spec}': {', '.join(medians)}")
