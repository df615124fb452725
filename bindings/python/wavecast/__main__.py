"""The `wavecast` command: the program that the package holds, with `warm --onnx MODEL` added."""

import os
import signal
import sys
import tempfile
from pathlib import Path


def _manifest_for(model: str) -> str:
    """A path that the program can read, and that leaves no file behind."""
    from .onnxruntime import record

    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder) / "model.jsonl"
        manifest.touch()
        try:
            record(model, manifest)
        except Exception as error:  # ONNX Runtime's own have no other base.
            sys.exit(f"wavecast: cannot read the model '{model}': {error}")
        if manifest.stat().st_size == 0:
            sys.exit(f"wavecast: the model '{model}' has no node that wavecast takes")
        descriptor = os.open(manifest, os.O_RDONLY)
    os.set_inheritable(descriptor, True)
    return f"/proc/self/fd/{descriptor}"


def _with_manifests(words: list[str]) -> list[str]:
    result = []
    rest = iter(words)
    for word in rest:
        flag, has_value, value = word.partition("=")
        model = (value if has_value else next(rest, "")) if flag == "--onnx" else ""
        result += ["--manifest", _manifest_for(model)] if model else [word]
    return result


def main() -> None:
    """Becomes that program."""
    words = _with_manifests(sys.argv[1:]) if sys.argv[1:2] == ["warm"] else sys.argv[1:]
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/wavecast", ["wavecast", *words])


if __name__ == "__main__":
    main()
