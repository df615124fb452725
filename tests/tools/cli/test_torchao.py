"""MX and NVFP4 on a real model's weights, against torchao."""

import pytest
from huggingface_hub import hf_hub_download
from tensors import load

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def model():
    return hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")


@pytest.fixture
def compare(wavecast, tmp_path, model):
    """Runs quantize, and compares each result with the tensors that `peer` gives by suffix."""
    import torch
    from safetensors.torch import load_file

    def run(words, peer):
        wavecast(f"run quantize {words} --out b.safetensors --in", model)
        result = load(tmp_path / "b.safetensors")
        (tmp_path / "b.safetensors").unlink()
        weights = load_file(model)
        for name, weight in weights.items():
            for suffix, expected in peer(weight.reshape(-1, weight.shape[-1])).items():
                theirs = expected.reshape(-1).view(torch.uint8).numpy().tobytes()
                same = result.pop(name + suffix)["data"] == theirs
                assert same, name + suffix
        assert not result
        print(f"{words}: {sum(weight.numel() for weight in weights.values())} weights")

    return run


@pytest.mark.parametrize("rule", ["floor", "ceil", "even", "rceil"])
@pytest.mark.parametrize("name", ["e4m3fn", "e5m2", "e2m3", "e3m2", "e2m1"])
def test_mx_bytes_are_torchaos(compare, name, rule):
    import torch
    from torchao.prototype.mx_formats.mx_tensor import ScaleCalculationMode, to_mx

    own = {"e4m3fn": torch.float8_e4m3fn, "e5m2": torch.float8_e5m2, "e2m1": torch.float4_e2m1fn_x2}

    def peer(weight):
        scales, codes = to_mx(weight, own.get(name, f"fp6_{name}"), 32, ScaleCalculationMode(rule))
        return {"": codes, "_scale": scales}

    # torchao keeps fp6 one to a byte.
    compare(f"scheme=mx to={name} scale_round={rule} to_packed={name in own}", peer)


@pytest.mark.parametrize("layout", ["row_major", "nvidia"])
def test_nvfp4_bytes_are_torchaos(compare, layout):
    from torchao.prototype.mx_formats.nvfp4_tensor import nvfp4_quantize, per_tensor_amax_to_scale
    from torchao.prototype.mx_formats.utils import to_blocked

    def peer(weight):
        global_scale = per_tensor_amax_to_scale(weight.abs().max())
        scales, codes = nvfp4_quantize(weight, 16, global_scale)
        if layout == "nvidia":
            scales = to_blocked(scales)
        return {"": codes, "_scale": scales, "_global_scale": global_scale}

    compare(f"scheme=nvfp4 scale_layout={layout}", peer)
