"""`run` with norms, softmax, gated activations and reductions, against NumPy in f64."""

import math

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tensors import load, values_of

FILES = "--in a.safetensors --out b.safetensors"
BF16 = ml_dtypes.bfloat16


@pytest.fixture
def run(wavecast, tmp_path):
    def call(words, **tensors):
        save_file(tensors, tmp_path / "a.safetensors")
        wavecast(f"run {words} {FILES}")
        return load(tmp_path / "b.safetensors")

    return call


@pytest.fixture
def normal():
    random = np.random.default_rng(6)
    return lambda *shape, dtype=np.float32: (random.normal(size=shape) * 2).astype(dtype)


def assert_close(result, expected):
    assert result["shape"] == list(expected.shape)
    np.testing.assert_allclose(values_of(result), expected, rtol=4e-6, atol=2e-6)


def test_norms_find_their_operands_by_name(run, normal):
    given = {"x": normal(3, 46), "weight": normal(46), "bias": normal(46)}
    x, weight, bias = (each.astype("f8") for each in given.values())
    expected = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    assert_close(run("layernorm", **given)["x"], expected * weight + bias)

    residual = normal(3, 46)
    result = run("rmsnorm eps=0.5 weight_offset=1", residual=residual, **given)
    h = x + residual
    assert result.keys() == {"x", "x_residual"}
    assert_close(result["x"], h / np.sqrt((h * h).mean(1, keepdims=True) + 0.5) * (1 + weight))
    assert result["x_residual"]["data"] == (given["x"] + residual).tobytes()


def test_stepwise_rounds_where_hugging_face_does(run, normal):
    x, residual, weight = (normal(*shape, dtype=BF16) for shape in [(9, 64), (9, 64), (64,)])
    h = (x + residual).astype("f8")
    normed = (h / np.sqrt((h * h).mean(1, keepdims=True) + 1e-6)).astype(BF16)
    result = run("rmsnorm stepwise=true", x=x, residual=residual, weight=weight)
    assert result["x"]["data"] == (normed * weight).tobytes()
    activated = (x.astype("f8") / (1 + np.exp(-x.astype("f8")))).astype(BF16)
    result = run("silu_mul stepwise=true", x=x, y=residual)
    assert result["x"]["data"] == (activated * residual).tobytes()


def test_operands_may_have_the_names_that_results_get(wavecast, run):
    x, weight = np.float32([[3, 3]]), np.float32([2, 5])
    result = run("rmsnorm eps=0 axis=-1", x=x, x_weight=weight, x_residual=x / 3, beta=weight)
    assert {name: list(values_of(each).flat) for name, each in result.items()} == {
        "x": [2, 5],
        "x_residual": [4, 4],
    }
    assert "not used, and not copied: beta" in wavecast(f"run rmsnorm eps=0 {FILES}").stderr


def test_gated_activations(run, normal):
    x = normal(3, 92) * 3
    gate, up = np.split(x.astype("f8"), 2, 1)
    assert_close(run("silu_mul", x=x)["x"], gate / (1 + np.exp(-gate)) * up)
    share = np.vectorize(math.erfc)(-gate / math.sqrt(2)) / 2
    assert_close(run("gelu_mul", x=x)["x"], gate * share * up)
    share = (1 + np.tanh(math.sqrt(2 / math.pi) * (gate + 0.044715 * gate**3))) / 2
    assert_close(run("gelu_mul approximate=tanh", x=x)["x"], gate * share * up)
    gate, up = np.minimum(x[:, ::2], 7, dtype="f8"), np.clip(x[:, 1::2], -7, 7, dtype="f8")
    result = run("silu_mul interleaved=true alpha=1.702 limit=7 up_offset=1", x=x)
    assert_close(result["x"], gate / (1 + np.exp(-1.702 * gate)) * (up + 1))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_softmax_and_reductions_take_any_axis(run, normal, axis):
    x = normal(3, 5, 17)
    log = x - np.log(np.exp(x, dtype="f8").sum(axis, keepdims=True))
    assert_close(run(f"softmax axis={axis}", x=x)["x"], np.exp(log))
    assert_close(run(f"log_softmax axis={axis}", x=x)["x"], log)
    for name in ["sum", "max"]:
        expected = getattr(x.astype("f8"), name)(axis)
        assert_close(run(f"reduce fn={name} axis={axis}", x=x)["x"], expected)


def test_a_fused_kernel_gives_the_bytes_of_the_two_unfused_ops(wavecast, run, tmp_path, normal):
    x = normal(5, 600, dtype=BF16)
    fused = run("silu_mul scheme=mx to=e2m1 unquantized=true", x=x)
    assert fused.pop("x_unquantized") == run("silu_mul", x=x)["x"]
    wavecast("run quantize scheme=mx to=e2m1 --in b.safetensors --out c.safetensors")
    assert fused == load(tmp_path / "c.safetensors")


def test_rows_past_an_experts_count_do_not_affect_the_amax(run):
    x = np.float32([[[1], [2], [1e9]], [[1e9], [1e9], [1e9]], [[-7], [3], [4]]])
    result = run("quantize scheme=tensor to=i4", x=x, valid_rows=np.int32([2, 0, 3]))
    assert values_of(result["x_scale"]) == 1
    assert list(result["x"]["data"]) == [0x21, 0x00, 0x00, 0x39, 0x04]


def test_one_input_runs_on_every_float_tensor(wavecast, tmp_path):
    tensors = {"a": np.float32([[1, 3]]), "b": np.array(4, np.float32), "ids": np.arange(2)}
    save_file(tensors, tmp_path / "a.safetensors")
    wavecast(f"run reduce fn=sum {FILES}")
    result = {name: each.tolist() for name, each in load_file(tmp_path / "b.safetensors").items()}
    assert result == {"a": [4], "b": 4, "ids": [0, 1]}


@pytest.mark.parametrize(
    ("words", "names", "status", "message"),
    [
        ("rmsnorm", ["h", "weight"], 1, "none named 'x'"),
        ("rmsnorm residual=true", ["x", "weight"], 1, "no tensor named 'residual'"),
        ("rmsnorm weight=f16", ["x", "weight"], 1, "is f32, not f16"),
        ("silu_mul", ["proj"], 2, "tensor 'proj': silu_mul: the input has shape (3)"),
        ("rmsnorm axis=0", ["x"], 2, "along the last axis"),
        ("quantize scheme=tensor scale=0", ["x"], 2, "finite and above 0"),
        ("quantize scheme=axis", ["w"], 1, "no tensor named 'w_scale'"),
    ],
)
def test_what_a_file_lacks_is_named(wavecast, tmp_path, words, names, status, message):
    save_file({name: np.ones(3, np.float32) for name in names}, tmp_path / "a.safetensors")
    assert message in wavecast(f"run {words} {FILES}", status=status).stderr
    assert not (tmp_path / "b.safetensors").exists()
