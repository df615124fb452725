"""`run cast` on a real model's weights, against ml_dtypes."""

import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tensors import expected_bytes, load


@pytest.mark.model
@pytest.mark.parametrize("name", ["bf16", "e4m3fn", "e2m1"])
def test_a_real_models_weights_get_ml_dtypes_codes(wavecast, tmp_path, name):
    model = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    report = wavecast(f"run cast to={name} --out b.safetensors --in", model).stdout.splitlines()
    weights = load_file(model)
    result = load(tmp_path / "b.safetensors")
    assert result.keys() == weights.keys()
    for key, values in weights.items():
        is_float = values.dtype.kind == "f"
        same = result[key]["data"] == (
            expected_bytes(values, name) if is_float else values.tobytes()
        )
        assert same, key
        assert result[key]["shape"] == list(values.shape)
    print(len(weights), "tensors", *report[:1], *report[-2:], sep="\n")
