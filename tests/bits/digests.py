"""Digests of results, and the files under tests/golden/bits that hold the released ones.

Each line of such a file has one or more digests, a tab, and the spec or call that they belong to.
"""

import hashlib
from pathlib import Path

import numpy as np
from calls import run_case
from cases import cases_of

GOLDEN = Path(__file__).resolve().parents[1] / "golden/bits"


class Digest:
    def __init__(self):
        self._hash = hashlib.sha256()

    def add(self, arrays):
        """The arrays have to be dense, with canonical NaNs."""
        for array in arrays:
            self._hash.update(str(array.shape).encode())
            self._hash.update(array.reshape(-1).view(np.uint8))

    def text(self):
        return self._hash.hexdigest()[:10]


def of_cases(spec, size, device):
    """One digest of the results of all a spec's cases of that size."""
    digest = Digest()
    for case in cases_of(spec, size):
        digest.add(run_case(spec, case, device))
    return digest.text()


def read(path):
    """A list of digests for each name."""
    lines = [line.split("\t") for line in path.read_text().splitlines()]
    return {name: digests.split() for digests, name in lines}


def write(path, digests):
    path.write_text("".join(f"{' '.join(each)}\t{name}\n" for name, each in digests.items()))
