"""SmolLM2 in each target format, run by transformers, beside llmcompressor's."""

import gzip
import json
import math
import re
import shutil
from pathlib import Path

import pytest
from checkpoints import read_config, read_model
from huggingface_hub import hf_hub_download
from peers import (
    dequantize_with_compressed_tensors,
    load_in_transformers,
    quantize_with_llmcompressor,
)
from safetensors.numpy import load_file, save_file

pytestmark = pytest.mark.model

# Debian's jargon-text: the Jargon File 4.4.7, which is in the public domain.
TEXT = Path("/usr/share/doc/jargon-text/jargon.txt.gz")
WINDOWS, WINDOW_TOKENS = 32, 512


@pytest.fixture(scope="module")
def smollm():
    for name in ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]:
        path = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)
    return Path(path).parent


@pytest.fixture(scope="module")
def windows(smollm):
    """Evenly spaced runs of tokens, from the text with its indentation and line breaks removed."""
    import torch
    from transformers import AutoTokenizer

    text = re.sub(r"\s+", " ", gzip.decompress(TEXT.read_bytes()).decode())
    tokens = AutoTokenizer.from_pretrained(smollm)(text).input_ids
    starts = [len(tokens) * (i + 1) // (WINDOWS + 1) for i in range(WINDOWS)]
    return torch.tensor([tokens[start : start + WINDOW_TOKENS] for start in starts])


def perplexity(model, windows):
    import torch

    with torch.no_grad():
        losses = [model(each, labels=each).loss.item() for each in windows.split(2)]
    return math.exp(sum(losses) / len(losses))


def answer(model, folder):
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder)
    question = [{"role": "user", "content": "What is the capital of France?"}]
    inputs = tokenizer.apply_chat_template(
        question, add_generation_prompt=True, return_tensors="pt"
    )
    tokens = model.generate(**inputs, max_new_tokens=12, do_sample=False)
    return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :])


def by_llmcompressor(source, ours, result, searches):
    """Quantises with the scheme that our config states."""
    from compressed_tensors.quantization import QuantizationScheme

    [group] = read_config(ours)["quantization_config"]["config_groups"].values()
    # Their nearest to four over six tries 112 scales, and takes half an hour.
    group["weights"]["observer"] = "memoryless_mse" if searches else "memoryless_minmax"
    return quantize_with_llmcompressor(source, result, QuantizationScheme(**group))


def test_the_original_and_its_cast_to_f16_agree(convert, tmp_path, smollm, windows):
    convert("--to f16", source=smollm)
    original, cast = (
        perplexity(load_in_transformers(each), windows) for each in (smollm, tmp_path / "b")
    )
    print(f"perplexity: bf16 {original:.2f}, f16 {cast:.2f}")
    assert cast == pytest.approx(original, rel=0.01)


@pytest.mark.parametrize(
    "flags",
    [
        *("fp8", "fp8-block", "int8", "nvfp4", "mxfp4", "int4", "int4 --asymmetric"),
        *(f"{each} --search full" for each in ("nvfp4", "mxfp4", "int4", "int4 --asymmetric")),
        "nvfp4 --search four-over-six",
    ],
)
def test_each_format_answers_and_is_no_worse_than_llmcompressors(
    convert, tmp_path, smollm, windows, flags
):
    error = convert(f"--to {flags}", source=smollm)["total"]["relative_error"]
    model = load_in_transformers(tmp_path / "b")
    said, ours = answer(model, tmp_path / "b"), perplexity(model, windows)
    peer = by_llmcompressor(smollm, tmp_path / "b", tmp_path / "c", "full" in flags)
    theirs = perplexity(load_in_transformers(peer), windows)
    for name in "bc":
        shutil.rmtree(tmp_path / name)
    print(
        f"{flags}: error {error:.2%}, perplexity {ours:.2f}, llmcompressor's {theirs:.2f}: {said!r}"
    )
    assert "Paris" in said
    assert ours < 1.015 * theirs


@pytest.fixture(scope="module")
def mixture(smollm, tmp_path_factory):
    """SmolLM2 as a Mixtral: each MLP is cut into four experts, which every token uses equally."""
    import numpy as np

    folder = tmp_path_factory.mktemp("mixture")
    tensors = {}
    for name, weight in load_file(smollm / "model.safetensors").items():
        layer, is_mlp, part = name.partition(".mlp.")
        if not is_mlp:
            tensors[name] = weight
            continue
        own = {"gate": "w1", "down": "w2", "up": "w3"}[part.partition("_")[0]]
        pieces = (
            np.split(weight * weight.dtype.type(4), 4, 1) if own == "w2" else np.split(weight, 4)
        )
        moe = f"{layer}.block_sparse_moe"
        tensors |= {f"{moe}.experts.{i}.{own}.weight": each.copy() for i, each in enumerate(pieces)}
        tensors[f"{moe}.gate.weight"] = np.zeros((4, 576), weight.dtype)
    save_file(tensors, folder / "model.safetensors")
    config = read_config(smollm) | {
        "model_type": "mixtral",
        "architectures": ["MixtralForCausalLM"],
    }
    config |= {"num_local_experts": 4, "num_experts_per_tok": 4, "intermediate_size": 384}
    (folder / "config.json").write_text(json.dumps(config))
    for name in ["tokenizer.json", "tokenizer_config.json"]:
        shutil.copy(smollm / name, folder)
    return folder


@pytest.mark.parametrize("target", ["fp8", "mxfp4", "int4", "fp8-block", "nvfp4", "int8"])
def test_a_mixture_of_experts_answers(convert, tmp_path, mixture, target):
    report = convert(f"--to {target}", source=mixture)
    assert (
        sum(".experts." in name and "scale" in name for name in read_model(tmp_path / "b")) >= 360
    )
    folder = tmp_path / "b"
    if target in ("fp8-block", "nvfp4", "int8"):
        assert "transformers" in report["warnings"][-1]
        folder = dequantize_with_compressed_tensors(folder, tmp_path / "c")
    said = answer(load_in_transformers(folder), folder)
    shutil.rmtree(folder)
    print(f"experts in {target}: {said!r}")
    assert "Paris" in said
