"""The exceptions that wavecast raises."""


class Error(Exception):
    """The base class of wavecast's exceptions."""


class InvalidArgumentError(Error, ValueError):
    """A bad name, option or tensor. Nothing was written."""


class UnavailableError(Error, RuntimeError):
    """There is no such device, or no compiler for it."""


class CompileError(Error, RuntimeError):
    """The compiler reported an error, crashed or hung."""


class NotCachedError(Error, RuntimeError):
    """A kernel is not in the cache, and compiling is switched off."""


class DeviceError(Error, RuntimeError):
    """The driver refused a call, or a kernel deadlocked on the CPU."""


class FileError(Error, OSError):
    """A file or process could not be made or read."""


def for_status(status: int) -> type[Exception]:
    """The exception for a status of the C API."""
    types: dict[int, type[Exception]] = {
        1: InvalidArgumentError,
        2: UnavailableError,
        3: CompileError,
        4: NotCachedError,
        5: DeviceError,
        6: FileError,
        7: MemoryError,
    }
    return types.get(status, Error)
