"""Results have the bits of release 0.1.0 (commit f74d534), except for a NaN's sign and payload.

check.py finds the elements that differ, and says how the digests are made.
"""

import os

import digests
import pytest
import specs
from caches import ROOT
from cases import SIZES
from devices import NumPyDevice

import wavecast

GOLDEN = digests.read(digests.GOLDEN / "sample.txt")
THOROUGH = "WAVECAST_TEST_THOROUGH" in os.environ
IN_VECTOR_FORM = specs.wide() if THOROUGH else specs.QUICK
IN_GPU_FORM = specs.QUICK_IN_GPU_FORM
if THOROUGH:
    IN_GPU_FORM = specs.QUICK + specs.wide()[len(specs.QUICK) :: 8]


@pytest.fixture(scope="module")
def warp_size(request):
    """One context for all the specs of a form, so that they share its compiler workers."""
    wavecast.configure(cache_dir=ROOT / "build/tests/cache", warp_size=request.param)
    yield request.param
    wavecast.configure(cache_dir=ROOT / "build/tests/cache")


def check(spec, size):
    same = digests.of_cases(spec, size, NumPyDevice()) == GOLDEN[spec][SIZES.index(size)]
    assert same, f"{spec}: its {size} cases have other bits; tests/bits/check.py can say which"


def test_every_spec_has_released_digests():
    assert list(GOLDEN) == specs.wide()


@pytest.mark.parametrize("spec", IN_VECTOR_FORM)
@pytest.mark.parametrize("warp_size", [None], indirect=True, ids=["cpu"])
def test_the_vector_form_gives_the_released_bits(warp_size, spec):
    for size in SIZES:
        check(spec, size)


@pytest.mark.parametrize("spec", IN_GPU_FORM)
@pytest.mark.parametrize("warp_size", [32, 64], indirect=True)
def test_the_gpu_form_gives_the_released_bits(warp_size, spec):
    check(spec, "small")
