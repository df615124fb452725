"""The benchmark's arguments and reports. Nothing is timed here."""

import json
import subprocess
import sys

import pytest
from caches import ROOT


def dev_bench(folder, *arguments):
    command = [ROOT / "dev", "bench", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_help_lists_the_suites_and_builds_nothing(tmp_path):
    result = dev_bench(tmp_path, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert "scaling  'wavecast run' on a large file" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fast"], "unknown suite 'fast'"),
        (["--json", "no such/a.json"], "there is no folder 'no such'"),
        (["--chart", "no/a.svg"], "there is no folder 'no'"),
        (["--json", "."], "'.' is a folder"),
        (["--chart", "a.txt"], "'a.txt' must end in .svg or .png"),
        (["--json", "a.svg", "--chart", "a.svg"], "name the same file"),
    ],
)
def test_a_bad_argument_is_refused_before_any_work(tmp_path, arguments, cause):
    result = dev_bench(tmp_path, *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("usage:")
    assert cause in result.stderr


def test_the_report_names_the_versions_and_survives_an_empty_chart(tmp_path, variables):
    script = (
        "import json, pathlib, report;"
        "report.draw_chart([], pathlib.Path('a.svg'));"
        "print(json.dumps(report.versions()))"
    )
    env = variables | {"PYTHONPATH": str(ROOT / "tools/bench")}
    command = [sys.executable, "-B", "-c", script]
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert "nothing was measured" in result.stderr
    assert {"wavecast", "numpy"} <= json.loads(result.stdout).keys()
