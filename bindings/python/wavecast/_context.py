"""The process's context, which holds its settings, workers and loaded kernels."""

import os
import threading
from collections.abc import Sequence
from typing import NamedTuple

from . import _native
from .errors import InvalidArgumentError

Path = str | os.PathLike[str]

_NUMBERS = {"warp_size", "cpu_threads", "compile_jobs", "no_compile"}
_TEXTS = {
    *("cache_dir", "cache_path", "cache_max_size", "cache_remote", "cache_key", "cache_trust"),
    *("cache_wait", "compile_timeout", "record", "compiler", "hiprtc", "nvrtc", "hip_runtime"),
    *("cuda_driver", "worker_dir", "cpu_isa"),
}

_contexts: list[_native.Context] = []
_making = threading.Lock()


def current() -> _native.Context:
    """It is made at the first use, so variables may be set after the import."""
    if not _contexts:
        with _making:
            if not _contexts:
                configure()
    return _contexts[-1]


def configure(**settings: Path | float | Sequence[Path] | None) -> None:
    """Starts afresh with these settings, which are the fields of `wavecast_context_options`.

    One that is left out takes its environment variable. `cache_path` may be a list.
    """
    texts, numbers = {}, {}
    for name, value in settings.items():
        if name not in _NUMBERS | _TEXTS:
            choices = ", ".join(sorted(_NUMBERS | _TEXTS))
            raise TypeError(f"unknown setting '{name}': choose {choices}")
        if value is None:
            continue
        if name in _TEXTS:
            parts = value if isinstance(value, list | tuple) else [value]
            texts[name] = ("," if name == "cache_trust" else ":").join(map(str, parts))
        elif isinstance(value, int) and 0 <= value < 2**31:
            numbers[name] = int(value)
        else:
            raise InvalidArgumentError(f"{name} is a whole number from 0, not {value!r}")
    _contexts.append(_native.make_context(texts, numbers))


def counters() -> dict[str, float]:
    """The hits in each tier, misses, compiles and seconds spent, since the last `configure`."""
    return current().counters()


class WarmCounts(NamedTuple):
    """Of code objects."""

    compiled: int
    cached: int


def warm(specs: str, target: str = "") -> WarmCounts:
    """Compiles specs such as "cast from=bf16,f16 to=fp8" into the cache, for any target."""
    return WarmCounts(*current().warm(specs, target))


def warm_manifest(path: Path, target: str = "") -> WarmCounts:
    """The same, for every kernel in a manifest."""
    return WarmCounts(*current().warm_manifest(os.fspath(path), target))
