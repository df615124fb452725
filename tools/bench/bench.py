"""Runs wavecast and its peers on the same work, and prints the ratios."""

import argparse
import importlib.util
import json
from pathlib import Path

from report import MACHINE, Row, draw_chart, print_row

# Each is a module with `rows()`. They are imported late, since PyTorch takes seconds.
SUITES = {
    "compile": "compile_time",
    "host": "host_costs",
    "cpu": "cpu_ops",
    "gpu": "gpu_ops",
    "gfx": "gfx_code",
    "scaling": "scaling",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (default: all)"
    )
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="write the results here, not to standard output"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw them, as .svg or .png")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"unknown suite '{unknown.pop()}': choose {', '.join(SUITES)}")

    if arguments.chart and not importlib.util.find_spec("matplotlib"):
        parser.error("--chart needs matplotlib")

    rows: list[Row] = []
    try:
        for suite in arguments.suites or SUITES:
            for row in importlib.import_module(SUITES[suite]).rows():
                print_row(row)
                rows.append(row)
    finally:
        text = json.dumps({"machine": MACHINE, "rows": [row.as_json() for row in rows]})
        if arguments.json:
            arguments.json.write_text(text + "\n")
        else:
            print(text)
    if arguments.chart:
        draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
