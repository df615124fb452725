"""The host's time for a warm launch and for a disk cache hit, as wavecast-bench measures them."""

import json
import subprocess
from collections.abc import Iterator

from report import BUILD, Row

LAUNCH_BUDGET_NS = 100


def rows() -> Iterator[Row]:
    printed = subprocess.check_output([BUILD / "bin/wavecast-bench", "--benchmark_format=json"])
    for result in json.loads(printed)["benchmarks"]:
        kind, _, case = result["name"].partition("/")
        if kind == "launch":
            yield Row(
                f"launch, {case}", "the budget", "ns", result["real_time"], LAUNCH_BUDGET_NS, 1
            )
        else:
            yield Row(
                f"disk hit among {case}",
                "a bare read",
                "us",
                result["hit us"],
                result["read us"],
                1 / 3,
            )
