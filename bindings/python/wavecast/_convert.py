"""`wavecast convert` as a function. The package's own command does the work, in a child process."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from . import _context
from .errors import Error, InvalidArgumentError, for_status

COMMAND = Path(__file__).parent / "bin/wavecast"
_PREFIX = "wavecast: "
_WARNING_PREFIX = _PREFIX + "warning: "
_WRONG_USAGE = 2


def _flags(**values: object) -> list[str]:
    """Each flag is one word with its value, so that no value can be taken for a flag."""
    words = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, list) else [value]:
            if each == "":
                raise InvalidArgumentError(f"{name} cannot be an empty string")
            if each is not None:
                words.append(f"{flag}={each}")
    return words


def _patterns(name: str, given: str | Iterable[str] | None) -> list[str]:
    patterns = [given] if isinstance(given, str) else list(given or ())
    if not all(isinstance(each, str) for each in patterns):
        raise TypeError(f"{name} is a string or several, not {given!r}")
    return patterns


def _run(words: list[str], shows_progress: bool) -> tuple[int, str, str]:
    """The command's exit status, its output, and its last message."""
    message = ""
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(
            [COMMAND, "convert", *words],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | _context.child_variables,
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stderr or ():
                if line.startswith(_WARNING_PREFIX):
                    logging.getLogger("wavecast").warning(line[len(_WARNING_PREFIX) : -1])
                elif line.startswith(_PREFIX):
                    message = line[len(_PREFIX) : -1]
                elif shows_progress:
                    sys.stderr.write(line)
        except BaseException:
            process.terminate()
            raise
        status = process.wait()
        output.seek(0)
        return status, output.read(), message


def convert(
    source: _context.Path,
    destination: _context.Path,
    to: Literal["fp8", "fp8-block", "mxfp4", "nvfp4", "int4", "int8", "bf16", "f16"] | None = None,
    *,
    search: Literal["none", "four-over-six", "full"] | None = None,
    asymmetric: bool = False,
    group: int | None = None,
    fnuz: bool = False,
    ignore: str | Iterable[str] | None = None,
    include: str | Iterable[str] | None = None,
    dry_run: bool = False,
    shard: tuple[int, int] | str | None = None,
    max_shard_size: int | str | None = None,
    jobs: int | None = None,
    target: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Converts the Hugging Face model in the folder `source` to a checkpoint that engines load.

    Each keyword is the flag of that name of `wavecast convert`, and the result is the report that
    its `--json` prints. `shard` is (I, N). `progress` prints progress to standard error. A call
    that was interrupted resumes when it is made again.
    """
    flags = _flags(
        to=to,
        search=search,
        group=group,
        ignore=_patterns("ignore", ignore),
        include=_patterns("include", include),
        shard="/".join(map(str, shard)) if isinstance(shard, tuple | list) else shard,
        max_shard_size=max_shard_size,
        jobs=jobs,
        target=target,
    )
    switches = {"--asymmetric": asymmetric, "--fnuz": fnuz, "--dry-run": dry_run, "--json": True}
    flags += [flag for flag, is_on in switches.items() if is_on]
    folders = [os.fsdecode(source), os.fsdecode(destination)]
    status, output, message = _run([*flags, "--", *folders], progress)
    if status < 0:
        raise Error(f"the conversion was ended by signal {-status}; call it again to resume")
    if not output:
        raise (InvalidArgumentError if status == _WRONG_USAGE else Error)(message)
    report: dict[str, Any] = json.loads(output)
    if status != 0:
        raise for_status(report.get("status", 0))(report.get("error", message))
    return report
