"""The `wavecast` command."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    """Becomes the command-line program that the package holds."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin/wavecast", ["wavecast", *sys.argv[1:]])


if __name__ == "__main__":
    main()
