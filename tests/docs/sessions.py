"""Runs a page's examples in order, in one folder, as a reader would."""

import doctest
import re
import subprocess

from caches import ROOT

LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
COMPILERS = {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++20"]}
BUILD_TREE_FLAGS = [
    *(f"-I{ROOT}/{folder}" for folder in ("include", "kernels_src")),
    *(f"-L{ROOT}/build/lib", f"-Wl,-rpath,{ROOT}/build/lib", "-lwavecast"),
]
# Each command gets a new shell, which passes its exported variables on through a file.
SHELL_PROLOGUE = "source .exports; trap 'export -p >~/.exports' EXIT; set -euo pipefail\n"
# A prompt's line, the lines that backslashes join to it, and then its output.
CONSOLE_ENTRY = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def check_output(place, shown, printed):
    """A page that shows no output accepts any."""
    is_same = not shown or doctest.OutputChecker().check_output(shown, printed, LENIENT)
    assert is_same, f"{place} shows\n{shown}but the example printed\n{printed}"


class Session:
    """The current directory must be `folder`, and the process's environment the examples'."""

    def __init__(self, folder):
        self.folder = folder
        self.python_globals = {}
        (folder / ".exports").touch()

    def run(self, example):
        runners = {
            "sh": self.run_script,
            "console": self.run_console,
            "python": self.run_python,
            "pycon": self.run_doctest,
            "c": self.run_program,
            "cpp": self.run_program,
        }
        runners[example.language](example)

    def call(self, example, *command):
        """Returns standard output, and for a command that must fail standard error after it."""
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
        )
        printed = result.stdout + result.stderr
        assert (result.returncode != 0) == example.must_fail, (
            f"{example.place}: exit status {result.returncode}\n{printed}"
        )
        return printed if example.must_fail else result.stdout

    def run_script(self, example):
        self.call(example, "bash", "-c", SHELL_PROLOGUE + example.code)

    def run_console(self, example):
        assert example.code.startswith("$ "), f"{example.place} does not start with a prompt"
        for command, shown in CONSOLE_ENTRY.findall(example.code):
            printed = self.call(example, "bash", "-c", SHELL_PROLOGUE + command)
            check_output(example.place, shown, printed)

    def run_python(self, example):
        exec(compile(example.code, example.place, "exec"), self.python_globals)

    def run_doctest(self, example):
        test = doctest.DocTestParser().get_doctest(example.code, {}, example.place, None, 0)
        assert test.examples, f"{example.place} has no prompt"
        test.globs = self.python_globals
        report = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=LENIENT)
        assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)

    def run_program(self, example):
        source = self.folder / f".example.{example.language}"
        source.write_text(example.code)
        compiler = COMPILERS[example.language]
        self.call(example, *compiler, source, "-o", ".example", *BUILD_TREE_FLAGS)
        check_output(example.place, example.output, self.call(example, "./.example"))
