"""What the tests of the cache share."""

import json
import struct
import time
from pathlib import Path

import xxhash

ROOT = Path(__file__).resolve().parents[2]
KEY = {"WAVECAST_CACHE_KEY": "a secret of over sixteen bytes"}
# One code object that compiles quickly.
WARM = "warm cast from=f32 to=f16 --variant contiguous --target cpu --json"
RUN = "run cast to=f16 --in x.npy"


def counts(result):
    report = json.loads(result if isinstance(result, str) else result.stdout)
    return report["compiled"], report["cached"], report["failed"]


def warnings(result):
    return [line for line in result.stderr.splitlines() if "warning:" in line]


def entries(folder):
    return sorted(folder.rglob("*.wavecast"))


def field(data):
    return struct.pack("<Q", len(data)) + data


def make_entry(key, label=b"a kernel for gfx942", code=b"code"):
    """An entry's bytes, from the layout in docs/cache.md."""
    body = b"".join(map(field, [key, label, b"maker:1", code]))
    return b"WAVECAST\1\0\0\0" + xxhash.xxh3_128_digest(body) + body


def put_entry(folder, number, size=1000):
    """Writes an entry whose file has that size."""
    key = xxhash.xxh3_128_digest(str(number).encode())
    path = folder / key.hex()[:2] / f"{key.hex()}.wavecast"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(make_entry(key, code=b"x" * (size - len(make_entry(key, code=b"")))))
    return path


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class Workers:
    """A worker folder whose Clang worker logs each start, and then blocks until `release`."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        (folder / "starts").touch()
        (folder / "real").symlink_to(ROOT / "build/libexec/wavecast/wavecast-clang-worker")
        script = folder / "wavecast-clang-worker"
        script.write_text(
            '#!/bin/sh\nHERE=${0%/*}\necho $$ >> "$HERE/starts"\n'
            'until [ -e "$HERE/go" ] || ! kill -0 $PPID; do sleep 0.01; done\n'
            'exec "$HERE/real" "$@"\n'
        )
        script.chmod(0o755)
        self.env = {"WAVECAST_WORKER_DIR": str(folder)}

    def starts(self):
        return len((self.folder / "starts").read_text().split())

    def release(self):
        (self.folder / "go").touch()
