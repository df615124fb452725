"""`convert` in both directions with llmcompressor, compressed-tensors and transformers."""

import json

import numpy as np
import pytest
from checkpoints import read_config, read_model, relative_error
from peers import (
    dequantize_with_compressed_tensors,
    load_in_transformers,
    quantize_with_llmcompressor,
)

# Each of wavecast's targets, and llmcompressor's name for it.
SCHEMES = {
    "fp8": "FP8_DYNAMIC",
    "fp8-block": "FP8_BLOCK",
    "mxfp4": "MXFP4A16",
    "nvfp4": "NVFP4A16",
    "int4": "W4A16",
    "int4 --asymmetric": "W4A16_ASYM",
    "int8": "W8A8",
}
SIZES = {"hidden_size": 128, "intermediate_size": 256, "vocab_size": 96, "num_hidden_layers": 1}
SIZES |= {"num_attention_heads": 4, "num_key_value_heads": 2}


def save_tiny(folder, config, model_class=None, **options):
    import torch
    import transformers

    torch.manual_seed(0)
    model = (model_class or transformers.AutoModelForCausalLM).from_config(config)
    model.bfloat16().save_pretrained(folder, **options)
    return folder


def logits_of(folder, model_class=None):
    import torch

    model = load_in_transformers(folder, model_class)
    with torch.no_grad():
        return model(input_ids=torch.arange(20)[None]).logits.float().numpy()


def dequantized_by_them(folder, result):
    return read_model(dequantize_with_compressed_tensors(folder, result))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    from transformers import LlamaConfig

    return save_tiny(tmp_path_factory.mktemp("llama"), LlamaConfig(**SIZES), max_shard_size="200KB")


@pytest.mark.parametrize(("target", "scheme"), SCHEMES.items())
def test_each_target_is_what_llmcompressor_writes(convert, tmp_path, source, target, scheme):
    from compressed_tensors.quantization import QuantizationConfig

    report = convert(f"--to {target}", source=source)
    theirs = quantize_with_llmcompressor(source, tmp_path / "theirs", scheme)

    def layout(folder):
        config = QuantizationConfig.model_validate(read_config(folder)["quantization_config"])
        [group] = config.config_groups.values()
        types = {name: (each.dtype, each.shape) for name, each in read_model(folder).items()}
        arguments = [
            each and each.model_dump(exclude={"observer"})
            for each in (group.weights, group.input_activations)
        ]
        return types, config.format, group.format, group.targets, arguments

    assert layout(tmp_path / "b") == layout(theirs)
    original = read_model(source)
    our_values = dequantized_by_them(tmp_path / "b", tmp_path / "ours in bf16")
    their_values = dequantized_by_them(theirs, tmp_path / "theirs in bf16")
    for tensor in report["tensors"]:
        ours, peers = (
            relative_error(each[tensor["name"]], original[tensor["name"]])
            for each in (our_values, their_values)
        )
        assert ours <= 1.03 * peers
        # Their dequantiser also rounds to bf16.
        assert tensor["relative_error"] == pytest.approx(ours, abs=5e-4)
    bound = 4 * report["total"]["relative_error"] + 0.01
    assert relative_error(logits_of(tmp_path / "b"), logits_of(source)) < bound

    convert("--to bf16", source=theirs, destination="back")
    np.testing.assert_equal(read_model(tmp_path / "back"), their_values)
    assert "quantization_config" not in read_config(tmp_path / "back")

    same = convert(f"--to {target}", source=theirs, destination="same")
    assert {each["action"] for each in same["tensors"]} == {"copy", "relabel"}
    np.testing.assert_equal(read_model(tmp_path / "same"), read_model(theirs))


@pytest.mark.parametrize("scheme", ["W8A16", "MXFP8A16", "MXFP6A16", "W2A16"])
def test_their_other_formats_dequantise_exactly(convert, tmp_path, source, scheme):
    theirs = quantize_with_llmcompressor(source, tmp_path / "a", scheme)
    convert("--to bf16")
    np.testing.assert_equal(read_model(tmp_path / "b"), dequantized_by_them(theirs, tmp_path / "c"))


@pytest.mark.parametrize(
    ("flags", "bound"),
    [("int8 --asymmetric", 0.03), ("int4 --group 32 --search full", 0.3), ("f16", 0.02)],
)
def test_other_options_load_in_transformers(convert, tmp_path, source, flags, bound):
    convert(f"--to {flags}", source=source)
    assert relative_error(logits_of(tmp_path / "b"), logits_of(source)) < bound


@pytest.mark.parametrize("is_stacked", [False, True])
@pytest.mark.parametrize(("target", "bound"), [("fp8", 0.1), ("int4", 0.35), ("mxfp4", 0.35)])
def test_experts_are_quantised_and_routers_are_not(convert, tmp_path, is_stacked, target, bound):
    from transformers import Qwen2MoeConfig

    config = Qwen2MoeConfig(
        **SIZES,
        num_experts=3,
        num_experts_per_tok=3,
        moe_intermediate_size=128,
        shared_expert_intermediate_size=128,
    )
    source = save_tiny(tmp_path / "a", config, save_original_format=not is_stacked)
    report = convert(f"--to {target}")
    kinds = {each["kind"]: (each["tensors"], each["changed"]) for each in report["kinds"]}
    assert (kinds["expert"], kinds["router"]) == ((12, 12), (2, 0))
    assert relative_error(logits_of(tmp_path / "b"), logits_of(source)) < bound


def test_a_vision_tower_is_left_though_transformers_renames_it(convert, tmp_path):
    from transformers import AutoModelForImageTextToText, LlavaConfig

    vision = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    config = LlavaConfig(
        text_config=SIZES, vision_config=vision | {"image_size": 32}, image_token_index=95
    )
    source = save_tiny(tmp_path / "a", config, AutoModelForImageTextToText)
    report = convert("--to nvfp4")
    changed = [each["name"] for each in report["tensors"] if each["action"] != "copy"]
    assert len(changed) == 7
    assert all("language_model" in name for name in changed)
    logits = [logits_of(each, AutoModelForImageTextToText) for each in (tmp_path / "b", source)]
    assert relative_error(*logits) < 0.35


def test_gpt_oss_in_bf16_has_the_values_that_transformers_gives(convert, tmp_path):
    import torch
    from checkpoints import random_bytes
    from safetensors.torch import load_file, save_file
    from transformers import GptOssConfig
    from transformers.integrations.mxfp4 import convert_moe_packed_tensors

    config = GptOssConfig(**SIZES, num_local_experts=2, num_experts_per_tok=2, head_dim=32)
    source = save_tiny(tmp_path / "a", config)
    tensors, expected = load_file(source / "model.safetensors"), {}
    for name in [name for name in tensors if name.endswith("_proj")]:
        experts, inputs, outputs = tensors.pop(name).shape
        blocks = torch.from_numpy(random_bytes(experts, outputs, inputs // 32, 16))
        scales = torch.from_numpy(random_bytes(experts, outputs, inputs // 32, low=115, high=122))
        tensors |= {f"{name}_blocks": blocks, f"{name}_scales": scales}
        expected[name] = convert_moe_packed_tensors(blocks, scales).float().numpy()
    save_file(tensors, source / "model.safetensors")
    (source / "config.json").write_text(
        json.dumps(read_config(source) | {"quantization_config": {"quant_method": "mxfp4"}})
    )
    convert("--to bf16")
    result = read_model(tmp_path / "b")
    assert len(expected) == 2
    np.testing.assert_equal({name: result[name].astype("f4") for name in expected}, expected)
    assert np.isfinite(logits_of(tmp_path / "b")).all()
