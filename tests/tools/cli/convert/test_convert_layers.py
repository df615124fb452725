"""Which layers `convert` quantises, and with which scales."""

import numpy as np
import pytest
from checkpoints import (
    ATTENTION,
    BF16,
    MLP,
    files_of,
    normal,
    read_config,
    read_model,
    relative_error,
    weight_values,
    write_model,
)

KINDS = {
    "model.layers.0.self_attn.q_a_proj": "attention",
    "model.layers.0.mlp.gate_proj": "mlp",
    "model.layers.0.mlp.shared_experts.up_proj": "expert",
    "model.layers.0.block_sparse_moe.experts.7.w1": "expert",
    "backbone.layers.0.mixer.in_proj": "linear",
    "model.embed_tokens": "embedding",
    "transformer.word_embeddings": "embedding",
    "lm_head": "head",
    "output": "head",
    "model.layers.0.mlp.gate": "router",
    "model.layers.0.mlp.shared_expert_gate": "router",
    "model.layers.0.feed_forward.router": "router",
    "model.layers.0.mlp.router.classifier": "router",
    "model.layers.61.eh_proj": "auxiliary",
    "model.visual.blocks.0.attn.qkv": "tower",
    "multi_modal_projector.linear_1": "tower",
    "model.layers.0.self_attn.q_norm": "norm",
}


def quantised(report):
    return {each["name"].split(".")[-2] for each in report["tensors"] if each["action"] != "copy"}


def test_only_linear_layers_are_quantised_by_default(convert, tmp_path):
    others = {
        f"{MLP}.gate_proj.bias": normal(8),
        "backbone.layers.0.mixer.conv1d.weight": normal(8, 1, 4),
    }
    write_model(tmp_path / "a", {f"{name}.weight": normal(8, 32) for name in KINDS} | others)
    report = convert("--to fp8")
    assert {each["name"]: each["kind"] for each in report["tensors"]} == {
        f"{name}.weight": kind for name, kind in KINDS.items()
    } | dict.fromkeys(others, "other")
    result, ignore = (
        read_model(tmp_path / "b"),
        read_config(tmp_path / "b")["quantization_config"]["ignore"],
    )
    for name, kind in KINDS.items():
        is_left = kind not in ("attention", "mlp", "expert", "linear")
        assert (result[f"{name}.weight"].dtype == BF16, name in ignore) == (is_left, is_left)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--ignore mlp", "q k v o"),
        ("--ignore o_proj,down_proj", "q k v gate up"),
        ("--ignore layers.*.self_attn --ignore re:.*down_", "gate up"),
        ("--ignore proj --ignore re:mlp", "q k v o gate up down"),
    ],
)
def test_patterns_match_whole_parts_of_names(convert, llama, flags, expected):
    assert quantised(convert(f"--to fp8 --dry-run {flags}")) == {
        f"{x}_proj" for x in expected.split()
    }


def test_include_adds_a_layer_that_is_left_by_default(convert, tmp_path, llama):
    assert "lm_head" in quantised(convert("--to fp8 --include lm_head"))
    config = read_config(tmp_path / "b")["quantization_config"]
    assert not [each for each in config["ignore"] if "lm_head" in each]


def test_patterns_that_cannot_be_meant_are_reported(convert, refusal, tmp_path, llama):
    assert "'lm_hed' matches no tensor" in refusal("--to fp8 --include lm_hed", status=2)
    assert "no regular expression" in refusal("--to fp8 --ignore re:(", status=2)
    assert "no linear layer" in refusal("--to fp8 --ignore *")
    unused, fused = convert("--to fp8 --dry-run --ignore nothing --ignore q_proj")["warnings"]
    assert "'nothing'" in unused
    assert f"'{ATTENTION}.q_proj'" in fused
    write_model(tmp_path / "tied", {"embed.weight": normal(8, 32)}, tie_word_embeddings=True)
    assert "one tensor" in refusal("--to fp8 --include embed", source="tied", status=2)


def test_ignoring_some_of_a_layers_experts_gets_a_warning(convert, tmp_path):
    write_model(
        tmp_path / "a", {f"{MLP}.experts.{i}.down_proj.weight": normal(8, 32) for i in "01"}
    )
    [warning] = convert("--to fp8 --dry-run --ignore experts.0")["warnings"]
    assert f"'{MLP}.experts.0.down_proj'" in warning


def test_fused_layers_share_a_global_scale_across_shards_and_jobs(convert, tmp_path, llama):
    for job in range(3):
        convert(f"--to nvfp4 --shard {job}/3")
    result = read_model(tmp_path / "b")
    for parent, names in [(ATTENTION, "q k v"), (ATTENTION, "o"), (MLP, "gate up"), (MLP, "down")]:
        layers = [f"{parent}.{name}_proj" for name in names.split()]
        amax = max(np.abs(llama[f"{layer}.weight"].astype("f4")).max() for layer in layers)
        assert {result[f"{layer}.weight_global_scale"][0] for layer in layers} == {2688 / amax}


@pytest.mark.parametrize(
    ("target", "searches"), [("nvfp4", "four-over-six full"), ("mxfp4", "full")]
)
def test_a_wider_search_gives_less_error(convert, tmp_path, llama, target, searches):
    errors = []
    for search in ["none", *searches.split()]:
        convert(f"--to {target} --search {search}", destination=search)
        values = weight_values(read_model(tmp_path / search), f"{MLP}.up_proj")
        errors.append(relative_error(values, llama[f"{MLP}.up_proj.weight"]))
    assert errors == sorted(set(errors), reverse=True)


@pytest.mark.parametrize(("target", "bound"), [("fp8-block", 0.03), ("nvfp4", 0.1)])
def test_a_large_layer_is_the_same_on_any_number_of_threads(convert, tmp_path, target, bound):
    weight = normal(4403, 1040) * np.linspace(0.5, 4, 4403)[:, None].astype(BF16)
    write_model(tmp_path / "a", {f"{MLP}.up_proj.weight": weight})
    reports = [convert(f"--to {target} --jobs {jobs}", destination=jobs) for jobs in "13"]
    assert files_of(tmp_path / "1") == files_of(tmp_path / "3")
    error = relative_error(weight_values(read_model(tmp_path / "1"), f"{MLP}.up_proj"), weight)
    assert reports[0]["total"] == reports[1]["total"]
    assert reports[0]["total"]["relative_error"] == pytest.approx(error, rel=1e-4)
    assert error < bound


def test_zero_points_of_a_large_layer_land_on_their_own_rows(convert, tmp_path):
    weight = (normal(4403, 1024, dtype="f4") + np.sin(np.arange(4403))[:, None] / 8).astype(BF16)
    write_model(tmp_path / "a", {f"{MLP}.up_proj.weight": weight})
    convert("--to int4 --asymmetric")
    parts = {name.rpartition("_")[2]: each for name, each in read_model(tmp_path / "b").items()}

    def nibbles(words):
        return (words[..., None] >> np.arange(0, 32, 4) & 15).reshape(len(words), -1)

    zero_points = nibbles(parts["point"].T).T[:4403].repeat(128, 1)
    steps = parts["scale"].astype("f4").repeat(128, 1)
    errors = (nibbles(parts["packed"]) - zero_points) * steps - weight.astype("f4")
    assert (np.abs(errors) <= 0.501 * steps).all()


def test_the_group_and_the_activations_follow_the_layers_widths(convert, refusal, tmp_path):
    write_model(tmp_path / "a", {f"{MLP}.up_proj.weight": normal(8, 576)})
    assert "multiple of 128" in refusal("--to int4 --group 128")
    assert convert("--to int4 --dry-run")["tensors"][0]["to"] == "int4/64"
    assert "weights only" in convert("--to fp8-block")["warnings"][0]
    [group] = read_config(tmp_path / "b")["quantization_config"]["config_groups"].values()
    assert group["input_activations"] is None


def test_a_cast_leaves_what_is_wider_than_its_model(convert, tmp_path):
    tensors = {
        "w.weight": normal(8, 9),
        "mask": np.array([-np.inf, 1], BF16),
        "gate.bias": np.float32([1e-9]),
        "ids": np.arange(3),
    }
    write_model(tmp_path / "a", tensors, text_config={"torch_dtype": "bfloat16"})
    convert("--to f16")
    result = read_model(tmp_path / "b")
    expected = {
        name: each.astype("f2") if each.dtype == BF16 else each for name, each in tensors.items()
    }
    np.testing.assert_equal(result, expected)
    assert all(result[name].dtype == each.dtype for name, each in expected.items())
    assert read_config(tmp_path / "b") == {
        "dtype": "float16",
        "text_config": {"torch_dtype": "float16"},
    }


@pytest.mark.parametrize(
    ("target", "value"), [("fp8", np.nan), ("nvfp4", np.inf), ("mxfp4", np.nan), ("f16", 1e6)]
)
def test_a_value_that_the_target_cannot_hold_is_an_error(refusal, tmp_path, target, value):
    weight = normal(8, 64)
    weight[5, 7] = value
    write_model(tmp_path / "a", {f"{MLP}.up_proj.weight": weight})
    shown = f"{float(weight[5, 7]):g}"
    assert f"tensor '{MLP}.up_proj.weight' holds {shown}," in refusal(f"--to {target}")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --to fp8, fp8-block"),
        ("--to fp4", "choose fp8, fp8-block"),
        ("--to fp8 --search full", "mxfp4, nvfp4 and int4"),
        ("--to mxfp4 --search four-over-six", "is for nvfp4"),
        ("--to nvfp4 --asymmetric", "int4 and int8"),
        ("--to int8 --fnuz", "is for fp8"),
        ("--to int4 --group 48", "32,64,128"),
        ("--to fp8 --shard 3/2", "give I/N"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(refusal, llama, flags, message):
    assert message in refusal(flags, status=2)
