"""The `wavecast` command: runs the package's native CLI, and adds `warm --onnx MODEL` to it."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from ._convert import COMMAND


def _manifest_for(model: str) -> str:
    """Records the model's kernels in a manifest, and returns a path to it.

    The path names an open descriptor of a deleted file, so nothing is left to clean up after exec.
    """
    from .onnxruntime import record

    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder) / "model.jsonl"
        manifest.touch()
        try:
            record(model, manifest)
        except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
            sys.exit(f"wavecast: cannot read the model '{model}': {error}")
        if manifest.stat().st_size == 0:
            sys.exit(f"wavecast: the model '{model}' has no node that wavecast takes")
        descriptor = os.open(manifest, os.O_RDONLY)
    os.set_inheritable(descriptor, True)
    return f"/proc/self/fd/{descriptor}"


def _with_manifests(words: list[str]) -> list[str]:
    """Replaces each `--onnx MODEL` with `--manifest PATH`."""
    result = []
    rest = iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        model = (value if has_value else next(rest, "")) if flag == "--onnx" else ""
        result += ["--manifest", _manifest_for(model)] if model else [word]
    return result


def main() -> None:
    """Replaces this process with the native CLI."""
    words = _with_manifests(sys.argv[1:]) if sys.argv[1:2] == ["warm"] else sys.argv[1:]
    # Python ignores SIGPIPE, and the CLI would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(COMMAND, ["wavecast", *words])


if __name__ == "__main__":
    main()
