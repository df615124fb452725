"""`run` on the files of other tools' checkpoints."""

import json

import ml_dtypes
import numpy as np
import pytest
from checkpoints import (
    FP8,
    fp4_values,
    mxfp4_values,
    normal,
    random_bytes,
    read_file,
    relative_error,
    spread,
    write_model,
)
from safetensors.numpy import save_file
from tensors import load

FILES = "--in a.safetensors --out b.safetensors"
BACK = "--in b.safetensors --out c.safetensors"
CODES = (normal(130, 256, dtype="f4") * 1000).astype(FP8)
SCALES = np.float32([[2.1e-4, 3e-4], [4e-4, 5e-4]])


@pytest.fixture
def run(wavecast, tmp_path):
    """Runs an op on a file of these tensors, and returns its results and its warnings."""

    def on(words, tensors):
        save_file(tensors, tmp_path / "a.safetensors")
        warnings = wavecast(f"run {words} {FILES}").stderr
        return read_file(tmp_path / "b.safetensors"), warnings

    return on


def test_a_scale_is_found_in_the_next_shard(wavecast, tmp_path):
    first = {"a.weight": CODES, "a.weight_scale_inv": SCALES, "b.weight": CODES}
    write_model(tmp_path / "m", first, {"b.weight_scale_inv": 2 * SCALES}, {"c": SCALES})
    words = (
        "run dequantize scheme=block --in m/model-00001-of-00003.safetensors --out b.safetensors"
    )
    (tmp_path / "m/model-00003-of-00003.safetensors").unlink()
    wavecast(words)
    values = CODES.astype("f4") * spread(SCALES, CODES.shape, 128, 128)
    np.testing.assert_equal(
        read_file(tmp_path / "b.safetensors"), {"a.weight": values, "b.weight": 2 * values}
    )
    (tmp_path / "m/model-00002-of-00003.safetensors").unlink()
    assert "'b.weight_scale_inv' is in another shard" in wavecast(words, status=1).stderr


def test_a_broken_index_of_another_model_only_gets_a_warning(run, tmp_path):
    (tmp_path / "other.safetensors.index.json").touch()
    result, warnings = run("dequantize scheme=block", {"a": CODES, "a_scale": SCALES})
    assert (set(result), "other.safetensors.index.json" in warnings) == ({"a"}, True)


def test_bytes_are_integers_outside_the_fp4_schemes(run):
    codes, scales = random_bytes(2, 16), np.uint8([[128], [129]]).view(ml_dtypes.float8_e8m0fnu)
    result, _ = run("dequantize scheme=token", {"w": codes, "w_scale": scales})
    np.testing.assert_equal(result, {"w": codes * np.float32([[2], [4]])})


def test_fnuz_takes_k_scale_for_the_scale_of_a_tensor_named_k(run):
    one = np.float32([1])
    tensors = {"k": CODES, "output": CODES, "q": np.int8([1])}
    result, _ = run("to_fnuz", tensors | {f"{name}_scale": one for name in tensors})
    assert [result[f"{name}_scale"][0] for name in tensors] == [2, 2, 1]


def test_codes_that_are_copied_raw_get_a_warning(run):
    _, warnings = run("dequantize scheme=block", {"a": CODES, "a_scale": SCALES, "b": CODES})
    assert "not dequantised: 'b'." in warnings


@pytest.mark.parametrize(
    ("name", "keys", "global_scale", "operation"),
    [
        ("l.weight_packed", "", 3584, np.divide),
        ("l.weight_packed", "from=e2m1 from_packed=true", 0.75, np.divide),
        ("l.weight", "from=e2m1 from_packed=true", 3584, np.divide),
        ("l.weight", "from=e2m1 from_packed=true", 3e-4, np.multiply),
        ("l.weight", "global_divides=false", 3584, np.multiply),
    ],
)
def test_compressed_tensors_global_scale_divides(run, name, keys, global_scale, operation):
    packed, scales, scale = random_bytes(4, 32), np.abs(CODES[:4, :4]), np.float32([global_scale])
    result, _ = run(
        f"dequantize scheme=nvfp4 {keys}",
        {name: packed, "l.weight_scale": scales, "l.weight_global_scale": scale},
    )
    expected = fp4_values(packed) * operation(scales.astype("f4"), scale).repeat(16, 1)
    np.testing.assert_equal(result, {"l.weight": expected})


def test_wavecasts_own_global_scale_multiplies_however_large(wavecast, tmp_path):
    weight = normal(4, 32, dtype="f4") * 1e8
    save_file({"l.weight": weight}, tmp_path / "a.safetensors")
    wavecast(f"run quantize scheme=nvfp4 {FILES}")
    wavecast(f"run dequantize scheme=nvfp4 {BACK}")
    assert relative_error(read_file(tmp_path / "c.safetensors")["l.weight"], weight) < 0.15


def test_compressed_tensors_packed_integers_are_offset(run, wavecast):
    packed, scales = random_bytes(2, 32), np.float32([[1, 2], [3, 4]])
    tensors = {
        "l.weight_packed": packed.view("i4"),
        "l.weight_scale": scales,
        "l.weight_shape": np.int64([2, 64]),
    }
    result, _ = run("dequantize scheme=group group=32", tensors)
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(2, 64).astype("f4")
    np.testing.assert_equal(result, {"l.weight": (codes - 8) * scales.repeat(32, 1)})
    words = f"run dequantize scheme=group group=32 zero_point=none {FILES}"
    assert "offset" in wavecast(words, status=2).stderr


def test_gpt_oss_blocks_are_dequantised_in_their_stored_order(run):
    blocks, scales = random_bytes(2, 4, 3, 16), random_bytes(2, 4, 3, low=120, high=130)
    result, warnings = run(
        "dequantize scheme=mx", {"e.down_proj_blocks": blocks, "e.down_proj_scales": scales}
    )
    np.testing.assert_equal(result, {"e.down_proj": mxfp4_values(blocks.reshape(2, 4, 48), scales)})
    assert "axes of 'e.down_proj' swapped" in warnings


@pytest.mark.parametrize("words", ["cast to=e4m3fn", "quantize scheme=mx"])
def test_taking_scales_for_numbers_gets_a_warning(run, words):
    _, warnings = run(words, {"l.weight": CODES, "l.weight_scale_inv": SCALES})
    assert "'l.weight_scale_inv'" in warnings
    assert "wavecast convert" in warnings
    assert not run(words, {"l.weight": normal(4, 32), "l.layer_scale": SCALES})[1]


def test_a_file_records_the_layout_of_its_scales(wavecast, tmp_path):
    weight = normal(256, 256, dtype="f4") * np.exp2(
        random_bytes(256, 8, high=9), dtype="f4"
    ).repeat(32, 1)
    save_file({"w": weight}, tmp_path / "a.safetensors")
    wavecast(f"run quantize scheme=mx scale_layout=nvidia {FILES}")
    wavecast(f"run dequantize scheme=mx {BACK}")
    assert relative_error(read_file(tmp_path / "c.safetensors")["w"], weight) < 0.04
    assert b"wavecast" not in (tmp_path / "c.safetensors").read_bytes()
    warning = wavecast(f"run dequantize scheme=mx scale_layout=aiter {BACK}").stderr
    assert "records that 'w' has scheme=mx scale_layout=nvidia" in warning


def test_computed_zero_points_are_stored_and_read_back(wavecast, tmp_path):
    weight = normal(4, 64, dtype="f4") + 1
    save_file({"w": weight}, tmp_path / "a.safetensors")
    wavecast(f"run quantize scheme=token to=u8 symmetric=false {FILES}")
    assert set(load(tmp_path / "b.safetensors")) == {"w", "w_scale", "w_zero_point"}
    wavecast(f"run dequantize scheme=token {BACK}")
    assert relative_error(read_file(tmp_path / "c.safetensors")["w"], weight) < 0.002


def test_fnuz_doubles_quarks_cache_scales_and_warns_of_the_rest(run):
    one = np.float32([1])
    names = [
        "k_proj.weight_scale",
        "k_proj.output_scale",
        "attn.prob_output_scale",
        "k_proj.odd_scale",
    ]
    result, warnings = run("to_fnuz", {"k_proj.weight": CODES} | dict.fromkeys(names, one))
    assert [result[name][0] for name in names] == [2, 2, 2, 1]
    assert warnings.endswith(": 'k_proj.odd_scale'\n")


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\u202e"])
def test_control_characters_in_names_never_reach_the_terminal(wavecast, tmp_path, control):
    name = f"é{control}31m"
    save_file({name: normal(2, 4), f"{name}_scale": normal(2, 4)}, tmp_path / "a.safetensors")
    for words, status in [("cast to=f16", 0), ("softmax", 0), ("quantize scheme=token", 1)]:
        result = wavecast(f"run {words} {FILES}", status=status)
        assert control not in result.stdout + result.stderr
        assert f"é\\u{ord(control):04x}31m" in result.stdout + result.stderr
    text = wavecast(f"run cast to=f16 --json {FILES}").stdout
    assert control not in text
    assert name in [each["name"] for each in json.loads(text)["tensors"]]
