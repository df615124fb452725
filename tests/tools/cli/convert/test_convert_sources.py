"""The layouts that `convert` reads, against their definitions in NumPy."""

import json

import ml_dtypes
import numpy as np
import pytest
from checkpoints import (
    ATTENTION,
    BF16,
    FP8,
    MLP,
    fp4_values,
    mxfp4_values,
    normal,
    random_bytes,
    read_config,
    read_model,
    relative_error,
    spread,
    weight_values,
    write_model,
)

LAYER = f"{MLP}.down_proj"
EXPERTS = f"{MLP}.experts"


def fp8(*shape):
    return (normal(*shape, dtype="f4") * 1000).astype(FP8)


def scales(*shape):
    return np.abs(normal(*shape, dtype="f4", seed=2)) / 100 + np.float32(1e-5)


def block_fp8(rows=300, columns=384, block=128, name="weight_scale_inv"):
    codes, scale = fp8(rows, columns), scales(-(-rows // block), -(-columns // block))
    config = {"quant_method": "fp8", "weight_block_size": [block, block]}
    return (
        {"weight": codes, name: scale},
        config,
        codes.astype("f4") * spread(scale, codes.shape, block, block),
    )


def deepseek_fp4():
    packed, scale = random_bytes(48, 64), random_bytes(48, 4, low=116, high=123)
    tensors = {"weight": packed.view("i1"), "scale": scale.view(ml_dtypes.float8_e8m0fnu)}
    return tensors, {"quant_method": "fp8"}, mxfp4_values(packed, scale)


def modelopt_nvfp4():
    packed, scale, factor = random_bytes(48, 64), np.abs(fp8(48, 8)), np.float32(2.0**-11)
    tensors = {
        "weight": packed,
        "weight_scale": scale,
        "weight_scale_2": factor,
        "input_scale": factor,
    }
    values = fp4_values(packed) * (scale.astype("f4") * factor).repeat(16, -1)
    return tensors, {"quant_method": "modelopt", "quant_algo": "NVFP4"}, values


def quark(dtype, **more):
    return {"quant_method": "quark", "global_quant_config": {"weight": {"dtype": dtype} | more}}


def quark_fp8(shape):
    codes, scale = fp8(48, 128), scales(*shape)
    return (
        {"weight": codes, "weight_scale": scale},
        quark("fp8_e4m3"),
        codes.astype("f4") * scale.reshape(-1, 1),
    )


def quark_mxfp4():
    packed, scale = random_bytes(48, 64), random_bytes(48, 4, low=116, high=123)
    return (
        {"weight": packed, "weight_scale": scale},
        quark("fp4", group_size=32),
        mxfp4_values(packed, scale),
    )


def quark_uint4():
    """Transposed, with AWQ's order of the eight elements in a word."""

    def words(codes):
        eights = codes.reshape(len(codes), -1, 8)[..., [0, 2, 4, 6, 1, 3, 5, 7]].astype("u4")
        return (eights << np.arange(0, 32, 4, dtype="u4")).sum(-1, dtype="u4").view("i4")

    codes, zero, scale = random_bytes(128, 48, high=16), random_bytes(2, 48, high=16), scales(2, 48)
    tensors = {"weight": words(codes), "weight_scale": scale, "weight_zero_point": words(zero)}
    values = (codes.astype("f4") - zero.repeat(64, 0)) * scale.repeat(64, 0)
    return tensors, quark("uint4", group_size=64) | {"export": {"pack_method": "reorder"}}, values.T


def modelopt_block_fp8():
    tensors, _, values = block_fp8(256, name="weight_scale")
    tensors["weight_scale"] = tensors["weight_scale"][:, None, :, None]
    return tensors, {"quant_method": "modelopt"}, values


def quark_int8():
    codes, scale = random_bytes(48, 128).view("i1"), scales(48)
    tensors = {"weight": codes, "weight_scale": scale, "weight_zero_point": np.zeros(48, "i1")}
    return tensors, quark("int8"), codes * scale[:, None]


SOURCES = {
    "ModelOpt block fp8": modelopt_block_fp8,
    "Quark int8": quark_int8,
    "block fp8": block_fp8,
    "blocks of 96": lambda: block_fp8(192, 192, 96),
    "DeepSeek V4 fp8": lambda: block_fp8(name="scale"),
    "DeepSeek V4 fp4": deepseek_fp4,
    "ModelOpt NVFP4": modelopt_nvfp4,
    "Quark fp8 per tensor": lambda: quark_fp8(()),
    "Quark fp8 per channel": lambda: quark_fp8((48,)),
    "Quark MXFP4": quark_mxfp4,
    "Quark uint4": quark_uint4,
}


def write_source(tmp_path, source):
    """Puts each of the layer's tensors in a shard of its own, and returns the layer's values."""
    tensors, config, values = source
    shards = ({f"{LAYER}.{name}": each} for name, each in tensors.items())
    write_model(tmp_path / "a", *shards, quantization_config=config)
    return values


@pytest.mark.parametrize("source", SOURCES)
def test_each_layout_dequantises_exactly_and_goes_to_another(convert, tmp_path, source):
    values = write_source(tmp_path, SOURCES[source]())
    convert("--to bf16")
    np.testing.assert_equal(read_model(tmp_path / "b"), {f"{LAYER}.weight": values.astype(BF16)})
    report = convert("--to mxfp4", destination="c")
    error = relative_error(weight_values(read_model(tmp_path / "c"), LAYER), values)
    assert report["total"]["relative_error"] == pytest.approx(error, rel=1e-3)
    assert error < 0.15


@pytest.mark.parametrize(
    ("source", "target"),
    [("block fp8", "fp8-block"), ("ModelOpt NVFP4", "nvfp4"), ("DeepSeek V4 fp4", "mxfp4")]
    + [("Quark int8", "int8")]
    + [("Quark MXFP4", target) for target in ("fp8", "fp8-block", "nvfp4")],
)
def test_a_target_that_can_hold_the_values_loses_nothing(convert, tmp_path, source, target):
    values = write_source(tmp_path, SOURCES[source]())
    assert convert(f"--to {target}")["total"]["relative_error"] == 0
    np.testing.assert_array_equal(weight_values(read_model(tmp_path / "b"), LAYER), values)


def test_modelopts_own_config_and_calibration_do_not_outlive_its_format(convert, tmp_path):
    tensors, config, _ = modelopt_nvfp4()
    source = write_model(
        tmp_path / "a", {f"{LAYER}.{name}": each for name, each in tensors.items()}
    )
    (source / "hf_quant_config.json").write_text(json.dumps({"quantization": config}))
    report = convert("--to mxfp4")
    assert report["dropped_tensors"] == [f"{LAYER}.input_scale"]
    assert f"{LAYER}.input_scale" in report["warnings"][0]
    assert not (tmp_path / "b/hf_quant_config.json").exists()


def test_an_ignored_quantised_layer_becomes_plain_floats(convert, tmp_path):
    tensors, config, values = block_fp8()
    both = {
        f"{layer}.{name}": each for name, each in tensors.items() for layer in (LAYER, "lm_head")
    }
    write_model(tmp_path / "a", both, quantization_config=config)
    convert("--to int8")
    np.testing.assert_equal(read_model(tmp_path / "b")["lm_head.weight"], values.astype(BF16))


@pytest.mark.parametrize("is_flipped", [False, True])
def test_stacked_experts_are_split_in_either_orientation(convert, tmp_path, is_flipped):
    stacks = {"gate_up_proj": normal(3, 64, 96), "down_proj": normal(3, 96, 32)}
    write_model(
        tmp_path / "a",
        {f"{EXPERTS}.{name}": each.mT if is_flipped else each for name, each in stacks.items()},
    )
    convert("--to fp8")
    result = read_model(tmp_path / "b")
    assert len(result) == 3 * 3 * 2
    gates, ups = np.split(stacks["gate_up_proj"], 2, axis=1)
    for name, stack in {"gate": gates, "up": ups, "down": stacks["down_proj"]}.items():
        for i, weight in enumerate(stack):
            assert (
                relative_error(weight_values(result, f"{EXPERTS}.{i}.{name}_proj"), weight) < 0.03
            )


@pytest.mark.parametrize("target", ["mxfp4", "fp8-block"])
def test_gpt_oss_gates_and_their_biases_are_deinterleaved(convert, tmp_path, target):
    tensors, expected = {}, {}
    for name, rows, columns in [("gate_up_proj", 320, 64), ("down_proj", 64, 160)]:
        blocks = random_bytes(2, rows, columns // 32, 16)
        scale, bias = random_bytes(2, rows, columns // 32, low=116, high=123), normal(2, rows)
        tensors |= {
            f"{EXPERTS}.{name}_{part}": each
            for part, each in [("blocks", blocks), ("scales", scale), ("bias", bias)]
        }
        values = mxfp4_values(blocks.reshape(2, rows, -1), scale)
        parts = (
            {"down": slice(None)}
            if name == "down_proj"
            else {"gate": slice(0, None, 2), "up": slice(1, None, 2)}
        )
        for i in range(2):
            expected |= {
                f"{EXPERTS}.{i}.{part}_proj": (values[i, rows], bias[i, rows])
                for part, rows in parts.items()
            }
    write_model(
        tmp_path / "a", tensors, model_type="gpt_oss", quantization_config={"quant_method": "mxfp4"}
    )
    assert "only if they are stacked" in convert(f"--to {target}")["warnings"][-1]
    result = read_model(tmp_path / "b")
    np.testing.assert_equal(
        {each: (weight_values(result, each), result[f"{each}.bias"]) for each in expected}, expected
    )


def test_modelopts_stacked_experts_are_packed_down_their_columns(convert, tmp_path):
    packed, scale, factor = random_bytes(2, 48, 32), np.abs(fp8(2, 48, 4)), np.float32([0.5, 0.125])
    parts = {
        "": packed.mT,
        "_weight_scale": scale.mT,
        "_weight_scale_2": factor,
        "_input_scale": factor,
    }
    tensors = {f"{EXPERTS}.down_proj{name}": each for name, each in parts.items()}
    write_model(tmp_path / "a", tensors, quantization_config={"quant_method": "modelopt"})
    convert("--to bf16")
    values = fp4_values(packed) * scale.astype("f4").repeat(16, -1) * factor[:, None, None]
    np.testing.assert_equal(
        read_model(tmp_path / "b"), {f"{EXPERTS}.down_proj": values.mT.astype(BF16)}
    )


def test_fnuz_alone_halves_the_codes_and_doubles_every_scale(convert, tmp_path):
    tensors, config, values = block_fp8()
    kv_scale = {
        f"{ATTENTION}.k_proj.output_scale": np.float32(0.5),
        "model.logit_scale": np.float32(3),
    }
    write_model(
        tmp_path / "a",
        *({f"{LAYER}.{name}": each} for name, each in tensors.items()),
        kv_scale,
        quantization_config=config,
    )
    report = convert("--fnuz")
    result = read_model(tmp_path / "b")
    codes, scale = result[f"{LAYER}.weight"], result[f"{LAYER}.weight_scale_inv"]
    assert codes.dtype == ml_dtypes.float8_e4m3fnuz
    np.testing.assert_array_equal(codes.astype("f4") * spread(scale, codes.shape, 128, 128), values)
    assert [result[name] for name in kv_scale] == [1, 3]
    assert "'model.logit_scale'" in report["warnings"][0]
    assert read_config(tmp_path / "b") == read_config(tmp_path / "a")


@pytest.mark.parametrize("is_quantised", [False, True])
def test_fnuz_with_a_target_means_what_the_target_alone_does(convert, tmp_path, is_quantised):
    write_source(
        tmp_path, block_fp8() if is_quantised else ({"weight": normal(300, 384)}, None, None)
    )
    convert("--to fp8-block")
    convert("--to fp8-block --fnuz", destination="c")
    plain, fnuz = read_model(tmp_path / "b"), read_model(tmp_path / "c")
    assert fnuz[f"{LAYER}.weight"].dtype == ml_dtypes.float8_e4m3fnuz
    np.testing.assert_array_equal(weight_values(fnuz, LAYER), weight_values(plain, LAYER))


@pytest.mark.parametrize(
    ("tensors", "config", "message"),
    [
        ({"weight": fp8(4, 32)}, None, "is e4m3fn, but the model has no scale"),
        ({"weight_packed": random_bytes(4, 16)}, None, "is u8, but the model has no scale"),
        ({"weight": normal(4, 32), "weight_scale": scales(4, 1)}, None, "no quantised"),
        ({"weight": fp8(4, 32), "weight_scale": scales(7)}, None, "do not fit"),
        ({"weight": fp8(4, 192), "weight_scale": scales(4, 2)}, None, "no size of block"),
        (
            {"weight": random_bytes(4, 32), "weight_scale": scales(4, 1)},
            None,
            "not know that layout",
        ),
        ({"weight": random_bytes(4, 16), "weight_scale": fp8(4, 2)}, None, "no global scale"),
        ({"weight": normal(4, 32), "pre_quant_scale": scales(32)}, None, "cannot undo"),
        ({"weight": random_bytes(4, 16).view("u4"), "scales": scales(4, 1)}, {"bits": 4}, "is u32"),
        ({"weight": fp8(4, 0), "weight_scale": scales(4, 1)}, None, "not know that layout"),
        (
            {"weight": random_bytes(4, 16).view("i4"), "weight_scale": scales(4)},
            quark("int4"),
            "not know",
        ),
        (quark_mxfp4()[0], quark("fp4", scale_format="e5m3"), "e5m3"),
        (
            {
                "weight_packed": random_bytes(4, 16).view("i4"),
                "weight_scale": scales(4, 1),
                "weight_shape": np.int64([4, 32]),
                "weight_zero_point": np.ones((4, 1), "i1"),
            },
            None,
            "not i32 words",
        ),
        ({"weight": normal(4, 32)}, {"quant_method": "gptq"}, "quantised with 'gptq'"),
        (
            {"weight": normal(4, 32)},
            {"transform_config": {"config_groups": {"u": {}}}},
            "rotations",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_and_never_copied_raw(
    refusal, tmp_path, tensors, config, message
):
    write_source(tmp_path, (tensors, config, None))
    assert message in refusal("--to bf16 --dry-run")
