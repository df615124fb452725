"""fetch_headers.py FOLDER: puts ONNX Runtime's headers in FOLDER/include, for a build by pip.

ONNX Runtime's wheels have no headers, so these come from its package on conda-forge.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler

# The headers are the same for every architecture.
PLATFORM = "linux-64"
PACKAGE = "onnxruntime-cpp ==1.24.2 *cpu"


async def fetch(folder: Path, cache: Path) -> None:
    gateway = rattler.Gateway(cache_dir=cache)
    [builds] = await gateway.query(["conda-forge"], [PLATFORM], [PACKAGE], recursive=False)
    await rattler.install(builds[:1], folder, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(fetch(Path(sys.argv[1]), Path(scratch)))
