"""Model folders for the tests of `convert`, written and read with NumPy and safetensors alone."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file
from tensors import load

BF16, FP8, FP4 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float4_e2m1fn
INDEX = "model.safetensors.index.json"
DTYPES = {"BF16": BF16, "F8_E4M3": FP8, "F8_E4M3FNUZ": ml_dtypes.float8_e4m3fnuz}
DTYPES |= {"F8_E8M0": ml_dtypes.float8_e8m0fnu}
DTYPES |= {"F16": "f2", "F32": "f4", "U8": "u1", "I8": "i1", "I32": "i4", "I64": "i8"}
ATTENTION, MLP = "model.layers.0.self_attn", "model.layers.0.mlp"


def normal(*shape, dtype=BF16, seed=0):
    return (np.random.default_rng([seed, *shape]).normal(size=shape) / 20).astype(dtype)


def write_model(folder, *shards, **config):
    """Each shard is a dict of arrays."""
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"dtype": "bfloat16"} | config))
    weight_map = {}
    for number, tensors in enumerate(shards, 1):
        name = f"model-{number:05}-of-{len(shards):05}" if len(shards) > 1 else "model"
        arrays = {key: np.asarray(each, order="C") for key, each in tensors.items()}
        save_file(arrays, folder / f"{name}.safetensors")
        weight_map |= dict.fromkeys(tensors, f"{name}.safetensors")
    if len(shards) > 1:
        (folder / INDEX).write_text(json.dumps({"weight_map": weight_map}))
    return folder


def llama_shards():
    """One layer, whose q, k and v have different ranges and lie in different shards."""
    return [
        {
            "model.embed_tokens.weight": normal(40, 128),
            f"{ATTENTION}.q_proj.weight": normal(128, 128),
        },
        {
            f"{ATTENTION}.k_proj.weight": normal(64, 128) * BF16(4),
            f"{ATTENTION}.o_proj.weight": normal(128, 128, seed=1),
            f"{MLP}.gate_proj.weight": normal(256, 128),
        },
        {
            f"{ATTENTION}.v_proj.weight": normal(64, 128, seed=1),
            f"{MLP}.up_proj.weight": normal(256, 128, seed=1) * BF16(2),
            f"{MLP}.down_proj.weight": normal(128, 256),
            "model.norm.weight": normal(128),
            "lm_head.weight": normal(40, 128, seed=1),
        },
    ]


def read_file(path):
    return {
        name: np.frombuffer(each["data"], DTYPES[each["dtype"]]).reshape(each["shape"])
        for name, each in load(path).items()
    }


def read_model(folder):
    """Every tensor of a converted model. Also checks the index against the shards."""
    index = json.loads((folder / INDEX).read_text())
    tensors, weight_map = {}, {}
    for shard in folder.glob("*.safetensors"):
        own = read_file(shard)
        tensors |= own
        weight_map |= dict.fromkeys(own, shard.name)
    assert index["weight_map"] == weight_map
    assert index["metadata"]["total_size"] == sum(each.nbytes for each in tensors.values())
    return tensors


def read_config(folder):
    return json.loads((folder / "config.json").read_text())


def files_of(folder):
    """The bytes of each file that is not hidden."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths if str(path)[0] != "."}


def random_bytes(*shape, low=0, high=256, seed=0):
    return np.random.default_rng([seed, *shape]).integers(low, high, shape).astype(np.uint8)


def fp4_values(packed):
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(*packed.shape[:-1], -1)
    return codes.view(FP4).astype("f4")


def spread(scales, shape, rows, columns):
    """A scale for each element."""
    repeated = scales.astype("f4").repeat(rows, -2).repeat(columns, -1)
    return repeated[..., : shape[-2], : shape[-1]]


def mxfp4_values(packed, scales):
    return fp4_values(packed) * np.exp2(scales.astype("f4") - 127).repeat(32, -1)


def weight_values(tensors, layer):
    """A layer's weight in f32, from compressed-tensors' layout of fp8, MXFP4 or NVFP4."""
    scales = tensors[f"{layer}.weight_scale"]
    if (weight := tensors.get(f"{layer}.weight")) is not None:
        block = (1, weight.shape[1]) if len(scales) == len(weight) else (128, 128)
        return weight.astype("f4") * spread(scales, weight.shape, *block)
    packed = tensors[f"{layer}.weight_packed"]
    if scales.dtype == np.uint8:
        return mxfp4_values(packed, scales)
    scales = scales.astype("f4") / tensors[f"{layer}.weight_global_scale"]
    return fp4_values(packed) * scales.repeat(16, -1)


def relative_error(values, expected):
    expected = np.asarray(expected).astype("f8")
    return np.linalg.norm(values.astype("f8") - expected) / np.linalg.norm(expected)
