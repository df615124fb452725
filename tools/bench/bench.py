"""Runs wavecast and its peers on the same work, and prints the ratios."""

import importlib.util
import sys
from collections.abc import Iterator

from options import SUITES, parse
from report import Report, Result, attempt, draw_chart


def run_suite(name: str) -> Iterator[Result]:
    # Imported late, since PyTorch takes seconds.
    yield from importlib.import_module(SUITES[name].module).rows()


def main() -> None:
    arguments = parse()
    if arguments.chart and not importlib.util.find_spec("matplotlib"):
        sys.exit("bench: --chart needs matplotlib")

    report, is_complete = Report(arguments.json), False
    try:
        for suite in dict.fromkeys(arguments.suites) or SUITES:
            for result in attempt(f"the {suite} suite", run_suite, suite):
                report.add(result)
        is_complete = True
    finally:
        report.finish(is_complete)
    if arguments.chart:
        draw_chart(report.rows, arguments.chart)
    sys.exit(1 if report.failures else 0)


if __name__ == "__main__":
    main()
