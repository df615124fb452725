"""`run` with math and map, against NumPy and ml_dtypes."""

import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tensors import load

FILES = "--in a.safetensors --out b.safetensors"


@pytest.fixture
def random():
    return np.random.default_rng(3)


def test_one_input_runs_on_every_float_tensor_and_copies_the_rest(wavecast, tmp_path, random):
    weights = random.uniform(0, 9, (5, 7)).astype(np.float16)
    tensors = {"w": weights, "b": np.float32([4, 2]), "ids": np.arange(3)}
    save_file(tensors, tmp_path / "a.safetensors")
    report = json.loads(wavecast(f"run math fn=sqrt {FILES} --json").stdout)
    result = load_file(tmp_path / "b.safetensors")
    assert result["w"].tobytes() == np.sqrt(weights.astype(np.float64)).astype(np.float16).tobytes()
    assert result["b"].tobytes() == np.sqrt(tensors["b"]).tobytes()
    assert list(result["ids"]) == [0, 1, 2]
    assert (len(report["tensors"]), report["copied"]) == (2, 1)


def test_several_inputs_are_found_by_name_and_broadcast(wavecast, tmp_path, random):
    x = random.normal(size=(4, 1, 33)).astype(np.float16)
    y = random.normal(size=(5, 1)).astype(np.float32)
    save_file({"y": y, "x": x, "unused": y}, tmp_path / "a.safetensors")
    wavecast(f"run math fn=mul {FILES}")
    ((name, product),) = load_file(tmp_path / "b.safetensors").items()
    assert (name, product.dtype, product.shape) == ("x", np.float32, (4, 5, 33))
    assert product.tobytes() == (x * y).tobytes()
    wavecast("run math fn=lt --in a.safetensors --out b.npy")
    assert np.array_equal(np.load(tmp_path / "b.npy"), x < y)


def test_map_takes_scalars_and_streams_large_tensors(wavecast, tmp_path, random):
    x = random.normal(size=2**22 + 5).astype(np.float32)
    bias = random.integers(-9, 9, x.shape, np.int8)
    save_file({"x": x, "bias": bias}, tmp_path / "a.safetensors")
    wavecast(f"run map gain=-0.3 to=bf16 {FILES}", "expr=max(x * gain, 0.25) + bias")
    expected = np.maximum(x * np.float32(-0.3), np.float32(0.25)) + bias
    result = load(tmp_path / "b.safetensors")["x"]
    assert bytes(result["data"]) == expected.astype(ml_dtypes.bfloat16).tobytes()


def test_packed_and_unpacked_inputs_do_not_mix(wavecast, tmp_path):
    save_file({"x": np.ones(8, np.float32), "y": np.ones(8, np.uint8)}, tmp_path / "a.safetensors")
    wavecast("run cast to=e2m1 --in a.safetensors --out a.safetensors")
    result = wavecast(f"run math fn=add y=e2m1 from_packed=false {FILES}", status=1)
    assert "packed and some are not" in result.stderr


def test_an_empty_tensor_stays_empty(wavecast, tmp_path):
    save_file({"x": np.zeros((0, 3), np.float32), "y": np.float32([1])}, tmp_path / "a.safetensors")
    wavecast(f"run math fn=add {FILES}")
    assert load_file(tmp_path / "b.safetensors")["x"].shape == (0, 3)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("math fn=fma", 1, "no tensor named 'z'"),
        ("math fn=add", 2, "do not broadcast"),
        ("math fn=add from=bf16", 1, "is f32, not bf16"),
        ("math", 2, "fn= is missing"),
        ("map expr=x+", 2, "column 3"),
        ("map expr=x*k k=scalar", 2, "k=0.5"),
        ("map expr=x*k k=1,5", 2, "k is a number"),
        ("map expr=x*k k=+-2", 2, "k is a number"),
        ("map expr=x k=2", 2, "unknown key 'k'"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(wavecast, tmp_path, words, status, message):
    save_file({"x": np.float32([1, 2]), "y": np.float32([1, 2, 3])}, tmp_path / "a.safetensors")
    assert message in wavecast(f"run {words} {FILES}", status=status).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.safetensors"]


def test_keys_may_be_in_any_letter_case(wavecast, tmp_path):
    np.save(tmp_path / "x.npy", np.float32([1, -3]))
    wavecast("run MAP EXPR=2*x Saturate=1 --in x.npy --out y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [2, -6]
    wavecast("run quantize Scheme=tensor TO=i8 SCALE=0.5 --in x.npy --out y.safetensors")
    assert load_file(tmp_path / "y.safetensors")["x"].tolist() == [2, -6]
