"""A GPU fault spoils a process for good, or aborts it, so measurements run in one of their own."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple, TypeVar

from report import Failure, Result, Row, Skipped, describe

T = TypeVar("T")
# Each costs a new process, and with it PyTorch's import.
MAX_FAULTS = 3


class Case(NamedTuple):
    # It takes the label, and the fields below.
    measure: Callable[[str, str, int, int], Row]
    name: str
    rows: int
    width: int

    @property
    def label(self) -> str:
        return f"GPU, {self.name}, {self.rows} x {self.width}"


def _measure(case: Case) -> Row | Failure:
    """An exception is described here, since not every one can be sent to another process."""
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
        """After a fault it starts a new process, and skips later cases of the same name."""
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
