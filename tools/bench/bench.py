"""Runs wavecast and its peers on the same work, and prints the ratios."""

import importlib.util
import json
import sys

from options import SUITES, parse
from report import MACHINE, Row, draw_chart, print_heading, print_row, versions


def main() -> None:
    arguments = parse()
    if arguments.chart and not importlib.util.find_spec("matplotlib"):
        sys.exit("bench: --chart needs matplotlib")

    rows: list[Row] = []
    print_heading()
    try:
        for suite in dict.fromkeys(arguments.suites) or SUITES:
            # Imported late, since PyTorch takes seconds.
            for row in importlib.import_module(SUITES[suite].module).rows():
                print_row(row)
                rows.append(row)
    finally:
        results = [row.as_json() for row in rows]
        text = json.dumps({"machine": MACHINE, "versions": versions(), "rows": results})
        if arguments.json:
            arguments.json.write_text(text + "\n")
        else:
            print(text)
    if arguments.chart:
        draw_chart(rows, arguments.chart)


if __name__ == "__main__":
    main()
