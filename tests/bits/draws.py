"""Random choices that are the same with every version of Python and NumPy."""

import hashlib
import math

import numpy as np


class Draws:
    """A random generator that is seeded by a name.

    NumPy guarantees a bit generator's raw output, but not that of its distributions.
    """

    def __init__(self, name):
        seed = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16], "little")
        self._generator = np.random.PCG64(seed)

    def bits(self, shape):
        return self._generator.random_raw(math.prod(shape)).reshape(shape)

    def integers(self, low, high, shape):
        """From `low` to `high`, both included."""
        return (self.bits(shape) >> np.uint64(1)).view(np.int64) % (high - low + 1) + low

    def choices(self, items, shape):
        return np.asarray(items)[self.integers(0, len(items) - 1, shape)]

    def pick(self, items):
        return items[int(self._generator.random_raw()) % len(items)]

    def chance(self, percent):
        return self.pick(range(100)) < percent

    def normal(self, shape):
        """Close to the standard normal distribution: the scaled sum of four uniform integers."""
        parts = self.bits((*shape, 1)).view(np.int16)
        total = parts[..., 0].astype(np.int32) + parts[..., 1] + parts[..., 2] + parts[..., 3]
        return total * 2.642899e-5
