"""The process's context, which holds its settings, workers and loaded kernels."""

import os
import threading
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from .errors import InvalidArgumentError

Path = str | os.PathLike[str]

_INTEGER_SETTINGS = {"warp_size", "cpu_threads", "compile_jobs", "no_compile"}
_TEXT_SETTINGS = {
    *("cache_dir", "cache_path", "cache_max_size", "cache_remote", "cache_key", "cache_trust"),
    *("cache_wait", "compile_timeout", "record", "compiler", "hiprtc", "nvrtc", "hip_runtime"),
    *("cuda_driver", "worker_dir", "cpu_isa"),
}

# The last one is current.
_contexts: list[_native.Context] = []
_first_use_lock = threading.Lock()
# The current context's settings, as the environment variables of a child process.
child_variables: dict[str, str] = {}


def current() -> _native.Context:
    """The context is made at its first use, so environment variables may be set after import."""
    if not _contexts:
        with _first_use_lock:
            if not _contexts:
                configure()
    return _contexts[-1]


def configure(**settings: Path | float | Sequence[Path] | None) -> None:
    """Starts a new context with these settings: the fields of `wavecast_context_options`.

    A setting that is left out comes from its environment variable. `cache_path` may be a list.
    """
    texts, numbers = {}, {}
    for name, value in settings.items():
        if name not in _INTEGER_SETTINGS | _TEXT_SETTINGS:
            choices = ", ".join(sorted(_INTEGER_SETTINGS | _TEXT_SETTINGS))
            raise TypeError(f"unknown setting '{name}': choose {choices}")
        if value is None:
            continue
        if name in _TEXT_SETTINGS:
            parts = value if isinstance(value, list | tuple) else [value]
            texts[name] = ("," if name == "cache_trust" else ":").join(map(str, parts))
        elif isinstance(value, int) and 0 <= value < 2**31:
            numbers[name] = int(value)
        else:
            raise InvalidArgumentError(f"{name} is a whole number from 0, not {value!r}")
    _contexts.append(_native.make_context(texts, numbers))
    child_variables.clear()
    child_variables.update(
        {
            f"WAVECAST_{name.upper()}": str(value)
            for name, value in (texts | numbers).items()
            if value
        }
    )


def counters() -> dict[str, float]:
    """Each cache tier's hits, and the misses, compiles and seconds, since the last `configure`."""
    return current().counters()


class WarmCounts(NamedTuple):
    """How many code objects were compiled, and how many were in the cache already."""

    compiled: int
    cached: int


def warm(specs: str, target: str = "") -> WarmCounts:
    """Compiles specs such as "cast from=bf16,f16 to=fp8" into the cache, for any target."""
    return WarmCounts(*current().warm(specs, target))


def warm_manifest(path: Path, target: str = "") -> WarmCounts:
    """Compiles every kernel of a manifest into the cache, for any target."""
    return WarmCounts(*current().warm_manifest(os.fspath(path), target))
