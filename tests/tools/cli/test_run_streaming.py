"""`run` on tensors that it splits into chunks."""

import os
import resource

import numpy as np
import pytest
from ml_dtypes import float8_e4m3fn
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

# Over two chunks, with rows that end inside a byte when they are packed.
X = np.random.default_rng(1).standard_normal((3, 2803, 1001), np.float32)


def run_on(wavecast, tmp_path, words, **tensors):
    save_file(tensors, tmp_path / "x.safetensors")
    wavecast(f"run {words} --in x.safetensors --out y.safetensors")
    return load_file(tmp_path / "y.safetensors")


def test_chunks_share_a_weight_and_fill_every_output(wavecast, tmp_path):
    weight = X[0, 0].copy()
    y = run_on(wavecast, tmp_path, "rmsnorm residual=true", x=X, weight=weight, residual=X)
    assert_array_equal(y["x_residual"], 2 * X)
    assert_allclose(y["x"], X / np.sqrt((X * X).mean(-1, keepdims=True)) * weight, rtol=1e-5)
    assert_array_equal(run_on(wavecast, tmp_path, "math fn=add", x=weight, y=X)["x"], weight + X)


def test_chunks_take_their_own_scales_and_random_bits(wavecast, tmp_path):
    scales = 2 ** np.rint(X[..., 0])
    words = "to=i4 round=stochastic seed=5"
    expected = run_on(wavecast, tmp_path, f"cast {words}", x=X / scales[..., None])["x"]
    y = run_on(wavecast, tmp_path, f"quantize scheme=token scale=f32 {words}", x=X, x_scale=scales)
    assert_array_equal(y["x"], expected)


def test_axis_means_the_same_in_a_chunk(wavecast, tmp_path):
    assert_array_equal(run_on(wavecast, tmp_path, "reduce fn=max axis=2", x=X)["x"], X.max(2))
    codes, scales = X.astype("i1"), X[0, 0].copy()
    y = run_on(wavecast, tmp_path, "dequantize scheme=axis axis=2", x=codes, x_scale=scales)
    assert_array_equal(y["x"], codes * scales)


@pytest.mark.parametrize(
    ("words", "name"), [("dequantize scheme=token", "x_scale"), ("rmsnorm to=f32", "weight")]
)
def test_a_shape_is_checked_against_the_whole_and_not_a_chunk(wavecast, tmp_path, words, name):
    x = np.ones((8192, 1024), "i1" if name == "x_scale" else "f2")
    save_file({"x": x, name: np.ones(4096, "f4")}, tmp_path / "x.safetensors")
    result = wavecast(f"run {words} --in x.safetensors --out y.safetensors", status=2)
    assert "(8192, 1" in result.stderr


@pytest.mark.parametrize("words", ["cast to=e4m3fn", "quantize scheme=mx", "reduce fn=max"])
def test_a_tensor_may_be_larger_than_memory(wavecast, tmp_path, words):
    def limit():
        # Thread stacks count against RLIMIT_DATA, so allow two CPUs at most.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
        resource.setrlimit(resource.RLIMIT_DATA, (160 << 20, 160 << 20))

    command = f"run {words} --in x.npy --out y.safetensors"
    np.save(tmp_path / "x.npy", np.ones((8, 4096), "f4"))
    wavecast(command)
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", "f4", (16384, 4096))[-1] = 448
    wavecast(command, preexec_fn=limit)
    last = np.float32(448) if "reduce" in words else float8_e4m3fn(448)
    assert last.tobytes() in (tmp_path / "y.safetensors").read_bytes()[-(16384 * 128 + 4096) :]
