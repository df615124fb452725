import copy

import ml_dtypes
import numpy as np
import pytest
from ml_dtypes import bfloat16, float4_e2m1fn, float8_e4m3fn
from numpy.testing import assert_allclose, assert_array_equal

import wavecast

X = np.random.default_rng(1).standard_normal((6, 64), np.float32)
W = np.random.default_rng(2).standard_normal(64, np.float32)


def assert_same(result, expected):
    assert (type(result), result.dtype, result.shape) == (
        np.ndarray,
        expected.dtype,
        expected.shape,
    )
    assert result.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    "dtype",
    [
        np.float16,
        np.float64,
        np.int8,
        bfloat16,
        float8_e4m3fn,
        float4_e2m1fn,
        ml_dtypes.float8_e5m2fnuz,
        ml_dtypes.float6_e3m2fn,
        ml_dtypes.int4,
    ],
)
def test_a_round_trip_cast_equals_numpys(dtype):
    y = wavecast.cast(X, dtype)
    assert_same(y, X.astype(dtype))
    assert_same(wavecast.cast(y, np.dtype("f4")), X.astype(dtype).astype("f4"))


def test_a_cast_takes_its_mode_and_saturation():
    x = np.float32([0.3, -0.3, 1000])
    assert wavecast.cast(x, "e4m3fn", round="up").tolist() == [0.3125, -0.28125, 448]
    assert np.isnan(wavecast.cast(x, "e4m3fn", saturate=False).astype("f4")[2])


def test_strided_views_are_read_and_written_in_place():
    whole = np.zeros((64, 12), np.float16)
    out = whole[:, ::2]
    assert wavecast.cast(X[::-1].T, out=out) is out
    assert_array_equal(whole[:, ::2], X[::-1].T.astype("f2"))
    assert not whole[:, 1::2].any()


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_arrays_of_no_axes_or_elements_keep_their_shape(shape):
    assert_same(wavecast.cast(np.ones(shape, "f4"), "f16"), np.ones(shape, "f2"))


def test_packed_fp4_has_two_elements_in_each_byte():
    codes = X.astype(float4_e2m1fn).view("u1")
    packed = wavecast.cast(X, "e2m1", to_packed=True)
    assert_same(packed, codes[:, ::2] | codes[:, 1::2] << 4)
    assert_same(wavecast.cast(packed, "f32", from_="e2m1"), X.astype(float4_e2m1fn).astype("f4"))


def test_a_seed_is_a_number_or_an_array():
    def cast(seed):
        return wavecast.cast(np.full(4000, 1 + 2**-9, "f4"), "bf16", round="stochastic", seed=seed)

    assert_same(cast(7), cast(np.array([7])))
    assert cast(7).tobytes() != cast(8).tobytes()
    assert (cast(7) > 1).mean() == pytest.approx(0.25, abs=0.03)


def test_math_and_map_broadcast_arrays_and_numbers():
    assert_same(wavecast.math("mul", X, W), X * W)
    result = wavecast.map("gain * x + eps", eps=W, x=X, gain=0.3, to=bfloat16)
    assert_same(result, (np.float32(0.3) * X + W).astype(bfloat16))


def test_quantising_returns_elements_and_scales():
    q, scales = wavecast.quantize(X, "token", "e4m3fn")
    assert_same(scales, abs(X).max(1, keepdims=True) / np.float32(448))
    assert_same(q, (X / scales).astype(float8_e4m3fn))
    assert_same(wavecast.dequantize(q, scales, "token"), q.astype("f4") * scales)
    fixed = wavecast.quantize(X, "tensor", np.int8, scale=0.25, zero_point=3)
    assert_same(fixed, (np.rint(X * 4) + 3).astype("i1"))
    assert_array_equal(wavecast.to_fnuz(q).astype("f4"), q.astype("f4") / 2)


def test_mx_scales_are_e8m0():
    q, scales = wavecast.quantize(X, "mx", "e2m1")
    powers = 2 ** (np.floor(np.log2(abs(X).reshape(6, 2, 32).max(2))) - 2)
    assert_same(scales, powers.astype(ml_dtypes.float8_e8m0fnu))
    assert_same(q, (X / powers.repeat(32, 1)).astype(float4_e2m1fn))


def test_norms_update_a_residual_in_place():
    residual, out = X[::-1].copy(), np.empty_like(X)
    h = (X + residual).astype("f8")
    wavecast.rmsnorm(X, W, eps=0.5, residual=residual, out=(out, residual))
    assert_array_equal(residual, h)
    assert_allclose(out, h / np.sqrt((h * h).mean(1, keepdims=True) + 0.5) * W, rtol=1e-6)
    expected = (X - X.mean(1, keepdims=True)) / np.sqrt(X.var(1, keepdims=True) + 1e-5)
    assert_allclose(wavecast.layernorm(X, bias=W), expected + W, atol=1e-6)


def test_activations_and_reductions_follow_their_formulas():
    x = X.astype("f8")
    gate, up = x[:, :32], x[:, 32:]
    assert_allclose(wavecast.silu_mul(X), gate / (1 + np.exp(-gate)) * up, rtol=1e-6)
    gelu = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    assert_allclose(wavecast.gelu_mul(X, X, approximate="tanh"), gelu * x, rtol=1e-5)
    assert_allclose(wavecast.softmax(X, 0), np.exp(x) / np.exp(x).sum(0), rtol=1e-6)
    assert_allclose(wavecast.log_softmax(X), x - np.log(np.exp(x).sum(1))[:, None], rtol=1e-6)
    assert_same(wavecast.reduce("max", X, 0, keepdims=True), X.max(0, keepdims=True))


def test_a_long_row_gets_its_workspace():
    x = np.arange(100_000, dtype="f4") % 3
    assert wavecast.reduce("sum", x) == 99_999


def test_a_users_kernel_takes_arrays_and_numbers():
    source = """#include "wavecast/familiar.h"
    template <class T> __global__ void scale(T* x, float by, int n) {
      if (threadIdx.x < n) x[threadIdx.x] = T(float(x[threadIdx.x]) * by);
    }"""
    kernel = wavecast.Kernel(source, "scale<T>", {"T": bfloat16})
    x = np.arange(8).astype(bfloat16)
    assert kernel.warp_size(x) == 32
    copy.deepcopy(kernel).launch(x, 0.5, 6, blocks=1, threads=32)
    assert x.tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 6, 7]
    with pytest.raises(TypeError, match="takes 3 arguments, but got 2"):
        kernel.launch(x, 0.5, blocks=1, threads=8)
    with pytest.raises(wavecast.CompileError, match=r"bad\.cu:1"):
        wavecast.Kernel("nonsense", "k", file_name="bad.cu").launch(x, blocks=1, threads=1)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: wavecast.cast(X, "e4m3"), ValueError, "choose e4m3fn"),
        (lambda: wavecast.cast(X, "f16", rounding="up"), ValueError, "unknown key 'rounding'"),
        (lambda: wavecast.cast(X, "f16' round='up"), ValueError, "to cannot be"),
        (lambda: wavecast.cast([1.0], "f16"), TypeError, "x is a list"),
        (lambda: wavecast.cast(X.astype(">f4"), "f16"), ValueError, "dtype >f4"),
        (lambda: wavecast.cast(X, "f16", out=np.empty_like(X)), ValueError, "is f32, not f16"),
        (lambda: wavecast.cast(X, out=np.broadcast_to(W, X.shape)), ValueError, "read-only"),
        (lambda: wavecast.cast(X, out=np.empty(3, "f2")), ValueError, "shape"),
        (lambda: wavecast.cast(W[:3], "e2m1", to_packed=True), ValueError, "whole bytes"),
        (lambda: wavecast.quantize(X, "token", out=X.astype("i1")), ValueError, "x, scale"),
        (lambda: wavecast.reduce("sum", X, None), TypeError, "one axis"),
        (lambda: wavecast.dequantize(X.astype("u1"), 1.0, "tensor"), ValueError, "from_='i4'"),
        (lambda: wavecast.math("exp", X, from_="f16"), ValueError, "no input is of that format"),
        (lambda: wavecast.configure(cache="."), TypeError, "unknown setting 'cache'"),
    ],
)
def test_a_bad_call_raises_an_error_that_names_the_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f8"])
def test_integers_and_f64_are_computed_in_their_own_type(dtype):
    bits = np.random.default_rng(3).integers(0, 256, (2, 4000 * np.dtype(dtype).itemsize), "u1")
    x, y = bits.view(dtype)
    with np.errstate(all="ignore"):
        expected = {"mul": x * y, "sub": x - y, "max_nan": np.maximum(x, y), "le": x <= y}
    for function, values in expected.items():
        assert_array_equal(wavecast.math(function, x, y), values, strict=True)


def test_integer_division_truncates_and_never_traps():
    x, y = np.int32([[-7, 7, -(2**31), 5], [2, -2, -1, 0]])
    assert wavecast.math("div", x, y).tolist() == [-3, -3, -(2**31), 0]
    assert wavecast.math("abs", x).tolist() == [7, 7, -(2**31), 5]
    with pytest.raises(ValueError, match="no choice of rounding"):
        wavecast.math("div", x, y, round="down")


@pytest.mark.parametrize(
    ("dtype", "to"), [(bfloat16, "bf16"), (np.float16, "f32"), (float8_e4m3fn, "f16")]
)
def test_a_lookup_table_gives_the_bits_that_computing_does(dtype, to):
    size = np.dtype(dtype).itemsize
    x = np.arange(256**size).astype(f"u{size}").view(dtype)
    # A launch on at least twice as many elements as there are codes builds a lookup table. Later
    # launches of any size use that table.
    computed = wavecast.math("tanh", x, to=to)
    order = np.random.default_rng(4).integers(0, len(x), 300_007)
    assert_same(wavecast.math("tanh", x[order], to=to), computed[order])
    assert_same(wavecast.math("tanh", x[3:40], to=to), computed[3:40])
    with np.errstate(invalid="ignore"):
        assert_allclose(computed.astype("f8"), np.tanh(x.astype("f8")), rtol=2**-8)


@pytest.mark.parametrize("skip", [0, 1])
def test_an_output_written_with_non_temporal_stores_may_have_any_alignment(skip):
    x = np.resize(X, (1 << 24) + 77)
    buffer = np.zeros(len(x) + 64, "f2")
    start = -buffer.ctypes.data % 64 // 2 + skip
    assert_same(wavecast.cast(x, out=buffer[start : start + len(x)]), x.astype("f2"))
    assert not buffer[start + len(x) :].any()


def test_cached_calls_tell_apart_key_values_that_python_finds_equal():
    x = np.ones((1, 32), "f4")
    for floor in (np.float16(65504), 65504):
        assert wavecast.quantize(x, "token", min_amax=floor)[1] == np.float32(65504) / 448
    wavecast.softmax(x, axis=1)
    for axis in (True, np.float32(1), 1.0):
        with pytest.raises(wavecast.InvalidArgumentError, match="whole number"):
            wavecast.softmax(x, axis=axis)
