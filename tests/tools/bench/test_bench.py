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


@pytest.fixture
def run_script(tmp_path, variables):
    """Runs a file that can import the benchmark's modules."""

    def run(text):
        (tmp_path / "script.py").write_text(text)
        env = variables | {"PYTHONPATH": str(ROOT / "tools/bench")}
        command = [sys.executable, "-B", "script.py"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


FAILING_SUITE = """
import json, sys, bench, options
from report import Row, against_limit

def rows():
    yield Row("slow", "a peer", "us", 2, 1, 1)
    yield against_limit("no waits", "waits", 0, 0)
    so_far = json.load(open("a.json"))
    raise RuntimeError(f"{len(so_far['rows'])} rows, complete: {so_far['complete']}")

options.SUITES["one"] = options.SUITES["two"] = options.Suite("__main__", "")
sys.argv[1:] = ["one", "two", "--json", "a.json"]
bench.main()
"""


def test_results_are_written_as_they_come_and_a_failure_ends_only_its_suite(run_script, tmp_path):
    result = run_script(FAILING_SUITE)
    assert result.returncode == 1
    assert "failed: the two suite\n4 measured, 2 missed a target, 2 failed" in result.stderr
    report = json.loads((tmp_path / "a.json").read_text())
    errors = [f"RuntimeError: {count} rows, complete: False" for count in (2, 4)]
    assert [failure["error"] for failure in report["failures"]] == errors
    assert report["complete"]


FAULTY_GPU = """
import os
from gpu_process import Case, GpuProcess
from report import Row

faults = []

def check_device():
    assert not faults

def measure(label, name, rows, width):
    check_device()
    if name.startswith("crash"):
        os._exit(1)
    if name == "sticky":
        faults.append(name)
    assert name == "good"
    return Row(label, "a copy", "us", 1, 1, 1)

if __name__ == "__main__":
    process = GpuProcess(check_device)
    for name in "error error good sticky good sticky crash good crash2 good".split():
        print(type(process.measure(Case(measure, name, 1, 1))).__name__, end=" ")
    process.close()
"""


def test_the_gpu_suite_goes_on_in_a_new_process_after_a_fault(run_script):
    expected = "Failure Failure Row Failure Row Skipped Failure Row Failure Skipped "
    assert run_script(FAULTY_GPU).stdout == expected
