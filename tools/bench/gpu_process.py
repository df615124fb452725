"""Runs GPU measurements in a child process.

A GPU fault aborts a process or leaves it a sticky error, so the child is replaced after each fault.
"""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple, TypeVar

from report import Failure, Result, Row, Skipped, describe

T = TypeVar("T")
# Each fault costs a new process, which has to import PyTorch again.
MAX_FAULTS = 3


class Case(NamedTuple):
    # Called with the case's label, name, rows and width.
    measure: Callable[[str, str, int, int], Row]
    name: str
    rows: int
    width: int

    @property
    def label(self) -> str:
        return f"GPU, {self.name}, {self.rows} x {self.width}"


def _measure(case: Case) -> Row | Failure:
    """Runs in the child. An exception is returned as text, since not all can be pickled."""
    try:
        return case.measure(case.label, case.name, case.rows, case.width)
    except Exception as error:
        return Failure(case.label, describe(error))


class GpuProcess:
    def __init__(self, check_device: Callable[[], None]) -> None:
        """`check_device` raises in a process that can no longer use the GPU."""
        self._check_device = check_device
        self._executor: ProcessPoolExecutor | None = None
        self._faulted: set[str] = set()

    def call(self, function: Callable[..., T], *args: object) -> T:
        self._executor = self._executor or ProcessPoolExecutor(1, get_context("spawn"))
        return self._executor.submit(function, *args).result()

    def close(self) -> None:
        if self._executor:
            self._executor.shutdown()
        self._executor = None

    def measure(self, case: Case) -> Result:
        """After a fault, later cases run in a new process, but those of its name are skipped."""
        if len(self._faulted) == MAX_FAULTS:
            return Skipped(case.label, f"the GPU faulted {MAX_FAULTS} times")
        if case.name in self._faulted:
            return Skipped(case.label, f"{case.name} faulted before")
        try:
            result = self.call(_measure, case)
        except BrokenExecutor:
            result = Failure(case.label, "its process died")
        if isinstance(result, Failure) and not self._is_usable():
            self.close()
            self._faulted.add(case.name)
            result.error = f"a sticky fault: {result.error}"
        return result

    def _is_usable(self) -> bool:
        try:
            self.call(self._check_device)
        except Exception:
            return False
        return True
