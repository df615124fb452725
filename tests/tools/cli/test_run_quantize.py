"""`run` with quantize, dequantize and to_fnuz, against the recipes in NumPy and ml_dtypes."""

import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tensors import ML_DTYPES, expected_bytes, load, values_of

FILES = "--in a.safetensors --out b.safetensors"
BACK = "--in b.safetensors --out c.safetensors"
F = np.float32


@pytest.fixture
def x(tmp_path):
    random = np.random.default_rng(4)
    values = random.normal(size=(130, 300)) * 2.0 ** random.integers(-20, 9, (130, 1))
    values[3] = 0
    values = values.astype(ml_dtypes.bfloat16)
    save_file({"x": values, "ids": np.arange(3)}, tmp_path / "a.safetensors")
    return values.astype(F)


def amax_of(x, rows, columns):
    padded = np.pad(np.abs(x), [(0, -x.shape[0] % rows), (0, -x.shape[1] % columns)])
    return padded.reshape(-1, rows, padded.shape[1] // columns, columns).max((1, 3))


def spread(scales, x, rows, columns):
    return scales.repeat(rows, 0).repeat(columns, 1)[: x.shape[0], : x.shape[1]]


def saturated(values, name, limit=None):
    limit = limit or float(ml_dtypes.finfo(ML_DTYPES[name]).max)
    return expected_bytes(np.clip(values, -limit, limit), name)


@pytest.mark.parametrize(
    ("words", "block", "scale", "multiplies"),
    [
        ("tensor", (130, 300), lambda a: a / F(448), True),
        ("token", (1, 300), lambda a: np.maximum(a / F(448), 1 / F(448 * 512)), False),
        ("group", (1, 128), lambda a: np.maximum(a, F(1e-10)) / F(448), False),
        ("block", (128, 128), lambda a: np.maximum(a, F(1e-4)) / F(448), True),
        (
            "group group=96 pow2=true reciprocal_max=true",
            (1, 96),
            lambda a: F(2) ** np.ceil(np.log2(np.maximum(a, F(1e-10)) * (1 / F(448)), dtype="f8")),
            False,
        ),
    ],
)
def test_float_scales_follow_their_recipes(wavecast, tmp_path, x, words, block, scale, multiplies):
    wavecast(f"run quantize scheme={words} to=e4m3fn {FILES}")
    result = load(tmp_path / "b.safetensors")
    scales = scale(amax_of(x, *block)).astype(F)
    each = spread(scales, x, *block)
    assert result.keys() == {"x", "x_scale", "ids"}
    assert result["x_scale"]["data"] == scales.tobytes()
    assert result["x"]["data"] == saturated(x * (1 / each) if multiplies else x / each, "e4m3fn")

    wavecast(f"run dequantize scheme={' '.join(words.split()[:2])} {BACK}")
    back = load(tmp_path / "c.safetensors")
    assert back.keys() == {"x", "ids"}
    assert back["x"]["data"] == (values_of(result["x"]) * each).tobytes()


def test_vllms_options_for_gfx942_bound_the_scale_and_the_clamp(wavecast, tmp_path, x):
    wavecast(f"run quantize scheme=token to=e4m3fnuz max=224 ub=3 {FILES}")
    result = load(tmp_path / "b.safetensors")
    scales = np.maximum(np.minimum(amax_of(x, 1, 300), 3) / F(224), 1 / F(224 * 512))
    assert result["x_scale"]["data"] == scales.tobytes()
    assert result["x"]["data"] == saturated(x / scales, "e4m3fnuz", 224)


@pytest.mark.parametrize(("name", "top"), [("e4m3fn", 8), ("e2m3", 2), ("e2m1", 2)])
def test_mx_follows_the_ocp_rule(wavecast, tmp_path, x, name, top):
    wavecast(f"run quantize scheme=mx to={name} {FILES}")
    result = load(tmp_path / "b.safetensors")
    amax = amax_of(x, 1, 32)
    exponents = np.where(amax == 0, -127, np.frexp(amax)[1] - 1 - top)
    assert (result["x_scale"]["dtype"], result["x_scale"]["shape"]) == ("F8_E8M0", [130, 10])
    assert result["x_scale"]["data"] == (exponents + 127).astype(np.uint8).tobytes()
    assert result["x"]["data"] == saturated(np.ldexp(x, -spread(exponents, x, 1, 32)), name)


def test_nvfp4_quantizes_and_dequantizes_by_its_recipe(wavecast, tmp_path, x):
    wavecast(f"run quantize scheme=nvfp4 {FILES}")
    result = load(tmp_path / "b.safetensors")
    global_scale = np.abs(x).max() / F(2688)
    scales = np.clip(amax_of(x, 1, 16) / F(6) / global_scale, 2**-6, 448).astype(
        ml_dtypes.float8_e4m3fn
    )
    each = spread(scales.astype(F), x, 1, 16)
    codes = np.clip(x * (1 / global_scale / each), -6, 6).astype(ml_dtypes.float4_e2m1fn)
    assert result["x_global_scale"]["data"] == global_scale.tobytes()
    assert result["x_scale"]["data"] == scales.tobytes()
    assert result["x"]["data"] == expected_bytes(codes, "e2m1")
    wavecast(f"run dequantize scheme=nvfp4 {BACK}")
    expected = codes.astype(F) * (each * global_scale)
    assert load(tmp_path / "c.safetensors")["x"]["data"] == expected.tobytes()


def test_scale_layouts_are_the_permutations_that_gemms_ask_for(wavecast, tmp_path, x):
    def scales(layout):
        wavecast(f"run quantize scheme=mx to=e2m1 scale_layout={layout} {FILES}")
        stored = load(tmp_path / "b.safetensors")["x_scale"]
        return np.frombuffer(stored["data"], np.uint8).reshape(stored["shape"])

    plain = scales("row_major")
    assert np.array_equal(scales("column_major"), plain.T)
    tiles = np.pad(plain, [(0, 126), (0, 6)]).reshape(8, 2, 16, 2, 2, 4)
    assert np.array_equal(scales("aiter"), tiles.transpose(0, 3, 5, 2, 4, 1).reshape(256, 16))
    tiles = np.pad(plain, [(0, 126), (0, 2)]).reshape(2, 4, 32, 3, 4)
    assert np.array_equal(scales("nvidia"), tiles.transpose(0, 3, 2, 1, 4).reshape(256, 12))


@pytest.mark.parametrize(
    ("words", "shape", "expand"),
    [
        ("axis axis=1", (5,), lambda a: a[:, None]),
        ("axis", (6,), lambda a: a),
        ("group group=2 axis=1", (4, 3, 6), lambda a: a.repeat(2, 1)[:, :5]),
    ],
)
def test_given_scales_and_zero_points_work_as_in_onnx(wavecast, tmp_path, words, shape, expand):
    random = np.random.default_rng(5)
    given = {
        "x": random.integers(-400, 400, (4, 5, 6)).astype(F) / 2,
        "scale": random.choice(F([1, 0.3]), shape),
        "zero_point": random.integers(0, 256, shape).astype(np.uint8),
    }
    scale, zero = expand(given["scale"]), expand(given["zero_point"]).astype(F)
    codes = np.clip(np.rint(given["x"] / scale) + zero, 0, 255).astype(np.uint8)
    save_file(given, tmp_path / "a.safetensors")
    wavecast(f"run quantize scheme={words} to=u8 {FILES}")
    assert load(tmp_path / "b.safetensors")["x"]["data"] == codes.tobytes()
    save_file(given | {"x": codes}, tmp_path / "b.safetensors")
    wavecast(f"run dequantize scheme={words} {BACK}")
    assert load(tmp_path / "c.safetensors")["x"]["data"] == ((codes - zero) * scale).tobytes()


def test_one_scale_and_zero_point_may_be_given_on_the_command_line(wavecast, tmp_path):
    np.save(tmp_path / "a.npy", F([0.25, 0.75, -100, 100]))
    words = "scheme=tensor scale=0.5 zero_point=3"
    wavecast(f"run quantize {words} to=i8 --in a.npy --out b.npy")
    assert list(np.load(tmp_path / "b.npy")) == [3, 5, -128, 127]
    wavecast(f"run dequantize {words} --in b.npy --out c.npy")
    assert list(np.load(tmp_path / "c.npy")) == [0, 1, -65.5, 62]


def test_a_result_never_replaces_another_tensor(wavecast, tmp_path):
    save_file({"w": F([1, 2]), "w_scale": np.arange(2)}, tmp_path / "a.safetensors")
    assert "named 'w_scale'" in wavecast(f"run quantize scheme=mx {FILES}", status=1).stderr
    assert "NAME_scale" in wavecast(f"run dequantize scheme=mx {FILES}", status=1).stderr
    assert not (tmp_path / "b.safetensors").exists()


EVERY_CODE = np.arange(256, dtype=np.uint8).view(ml_dtypes.float8_e4m3fn)


def test_a_checkpoint_means_the_same_in_fnuz(wavecast, tmp_path):
    doubled = {
        "a.weight_scale": F([0.25]),
        "a.input_scale": F([3]),
        "b.weight_scale_inv": F([[1e-3]]).astype(ml_dtypes.bfloat16),
        "attn.k_scale": F([5]),
    }
    kept = {
        "norm.weight": F([1, 2]),
        "logit_scale": F([7]),
        "fp4.weight": np.uint8([1, 2]),
        "fp4.weight_scale": EVERY_CODE,
        "fp4.input_scale": F([9]),
    }
    elements = {"a.weight": EVERY_CODE, "b.weight": EVERY_CODE}
    save_file(doubled | kept | elements, tmp_path / "a.safetensors")
    assert json.loads(wavecast(f"run to_fnuz {FILES} --json").stdout)["copied"] == len(kept)
    result = load(tmp_path / "b.safetensors")
    for name in elements:
        assert result[name]["dtype"] == "F8_E4M3FNUZ"
        np.testing.assert_array_equal(values_of(result[name]) * 2, EVERY_CODE.astype(F))
    for name, scale in doubled.items():
        assert result[name]["data"] == (scale + scale).tobytes()
    for name, values in kept.items():
        assert result[name]["data"] == values.tobytes()
    assert "no e4m3fn tensor" in wavecast(f"run to_fnuz {BACK}", status=1).stderr


SHARDS = {
    "one.safetensors": {
        "l.w1.weight": EVERY_CODE,
        "experts.up_proj": EVERY_CODE,
        "fp4.weight": np.uint8([1]),
    },
    "two.safetensors": {
        "l.w1.scale": F([3]),
        "experts.up_proj_scale_inv": F([3]),
        "fp4.input_scale": F([3]),
    },
}


@pytest.mark.parametrize("order", [list(SHARDS), list(SHARDS)[::-1]])
def test_fnuz_follows_the_index_across_shards(wavecast, tmp_path, order):
    for name, tensors in SHARDS.items():
        save_file(tensors, tmp_path / name)
    for name in order:
        refused = wavecast(f"run to_fnuz --in {name} --out {name}", status=1)
        assert "index.json" in refused.stderr or "no e4m3fn tensor" in refused.stderr
    places = {tensor: name for name, tensors in SHARDS.items() for tensor in tensors}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    for name in order:
        wavecast(f"run to_fnuz --in {name} --out {name}")
    assert load(tmp_path / "one.safetensors")["experts.up_proj"]["dtype"] == "F8_E4M3FNUZ"
    scales = {name: values_of(each)[0] for name, each in load(tmp_path / "two.safetensors").items()}
    assert scales == {"l.w1.scale": 6, "experts.up_proj_scale_inv": 6, "fp4.input_scale": 3}


def test_fnuz_halves_without_a_scale_only_when_told(wavecast, tmp_path):
    save_file({"a.weight": EVERY_CODE}, tmp_path / "a.safetensors")
    assert "no scale for 'a.weight'" in wavecast(f"run to_fnuz {FILES}", status=1).stderr
    wavecast(f"run to_fnuz from=e4m3fn {FILES}")
    result = values_of(load(tmp_path / "b.safetensors")["a.weight"])
    np.testing.assert_array_equal(result, EVERY_CODE.astype(F) / 2)
    save_file({"a.weight_scale": F([3]), "b.weight": EVERY_CODE}, tmp_path / "a.safetensors")
    assert "but not 'a.weight'" in wavecast(f"run to_fnuz from=e4m3fn {FILES}", status=1).stderr


def test_nvfp4_never_guesses_its_global_scale(wavecast, tmp_path):
    save_file({"x": F([1, 2, 3, 6] * 4)}, tmp_path / "a.safetensors")
    wavecast(f"run quantize scheme=nvfp4 global_scale=0.25 {FILES}")
    assert "x_global_scale" in wavecast(f"run dequantize scheme=nvfp4 {BACK}", status=1).stderr
    wavecast(f"run dequantize scheme=nvfp4 global_scale=0.25 {BACK}")
    assert list(values_of(load(tmp_path / "c.safetensors")["x"])) == [1, 2, 3, 6] * 4


def test_mx_may_be_stored_as_plain_bytes(wavecast, tmp_path):
    save_file({"w": np.uint8([0x72] * 16), "w_scale": np.uint8([128])}, tmp_path / "b.safetensors")
    for words in ["group=16", "from=e2m1"]:
        refused = wavecast(f"run dequantize scheme=mx {words} {BACK}", status=1)
        assert "from_packed=true" in refused.stderr
    for words in ["", "from=e2m1 from_packed=true"]:
        wavecast(f"run dequantize scheme=mx {words} {BACK}")
        assert list(values_of(load(tmp_path / "c.safetensors")["w"])) == [2, 12] * 16


def test_fnuz_refuses_a_scale_that_would_overflow(wavecast, tmp_path):
    save_file({"w": EVERY_CODE, "w_scale": np.float16([40000])}, tmp_path / "a.safetensors")
    assert "cannot hold twice" in wavecast(f"run to_fnuz {FILES}", status=1).stderr
