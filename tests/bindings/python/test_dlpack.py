import array_api_strict as xp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import wavecast


class Bare:
    """Speaks DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_the_result_is_of_the_inputs_library():
    x = xp.asarray([[1.5, -2.5], [3.5, 300]], dtype=xp.float32)
    y = wavecast.cast(x.T, "i8", round="down")
    assert type(y) is type(x)
    assert_array_equal(np.from_dlpack(y), np.int8([[1, 3], [-3, 127]]), strict=True)


def test_a_library_that_cannot_make_arrays_gets_dlpack_back():
    y = wavecast.cast(Bare(np.float32([1, 2])), "f16")
    assert_array_equal(np.from_dlpack(y), np.float16([1, 2]), strict=True)


def test_an_output_is_written_in_place_unless_it_is_read_only():
    x, out = np.float32([1, 2]), np.zeros(4, "f2")
    wavecast.cast(x, out=Bare(out[::2]))
    assert out.tolist() == [1, 0, 2, 0]
    out.flags.writeable = False
    with pytest.raises(wavecast.InvalidArgumentError, match="for writing"):
        wavecast.cast(x, out=Bare(out[:2]))
