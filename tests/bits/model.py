"""Digests of the ops on the weights and activations of SmolLM2-135M-Instruct.

To regenerate them, with the released build:

    PYTHONPATH=RELEASE/python python tests/bits/model.py
"""

import json
from collections import defaultdict
from pathlib import Path

import digests
import ml_dtypes
import numpy as np
from calls import call
from formats import with_canonical_nans
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

import wavecast

GOLDEN = digests.GOLDEN / "smollm.txt"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LAYERS, HEADS, KV_HEADS, HEAD_WIDTH, ROPE_THETA, EPS = 30, 9, 3, 64, 100000, 1e-5
# Each word is one token.
TEXT = (
    "A model keeps its weights in a few bits , so that more of them fit in memory . Each group of "
    "numbers shares one scale , and every result has to be the same on every machine . The capital "
    "of Italy is Rome , and the capital of France is"
)

CASTS = [
    *({"to": to} for to in ["f32", "f16", "e4m3fn", "e4m3fnuz", "e5m2", "e2m3", "e3m2", "e2m1"]),
    {"to": "e4m3fn", "round": "stochastic", "seed": 42},
]
ONE_PASS_RECIPES = [
    {"scheme": "token", "to": "e4m3fn"},
    {"scheme": "token", "to": "i8"},
    {"scheme": "group", "to": "e4m3fn"},
    {"scheme": "group", "to": "i4", "group": 32},
    {"scheme": "mx", "to": "e4m3fn"},
    {"scheme": "mx", "to": "e2m1"},
]
RECIPES = [
    *ONE_PASS_RECIPES,
    {"scheme": "tensor", "to": "e4m3fn"},
    {"scheme": "block", "to": "e4m3fn"},
    {"scheme": "nvfp4", "to": "e2m1"},
]


class DigestRecorder:
    """Runs ops, and keeps a digest of all the results of each op with each set of keys."""

    def __init__(self, subject):
        self._subject = subject
        self._digests = defaultdict(digests.Digest)

    def run(self, op, **arguments):
        words = [
            name if isinstance(value, np.ndarray) else f"{name}={value}"
            for name, value in arguments.items()
            if name != "x"
        ]
        results = call(op, arguments)
        name = " ".join([f"{self._subject}:", op, arguments["x"].dtype.name, *words])
        self._digests[name].add(map(with_canonical_nans, results))
        return results

    def digests(self):
        return {name: [digest.text()] for name, digest in self._digests.items()}


def load_weights():
    return load_file(hf_hub_download(MODEL, "model.safetensors"))


def load_vocabulary():
    tokenizer = Path(hf_hub_download(MODEL, "tokenizer.json"))
    return json.loads(tokenizer.read_text(encoding="utf-8"))["model"]["vocab"]


def digest_weights(weights):
    recorder = DigestRecorder("weights")
    for _, weight in sorted(weights.items()):
        _convert(recorder, weight.reshape(-1, weight.shape[-1]))
    return recorder.digests()


def digest_activations(weights, vocabulary):
    """The digests, and the token that the model predicts."""
    recorder = DigestRecorder("activations")
    # The vocabulary writes a space as U+0120.
    tokens = [vocabulary[word if word in ",." else "\u0120" + word] for word in TEXT.split()]
    embeddings = weights["model.embed_tokens.weight"]
    x = embeddings[tokens]
    residual = np.zeros_like(x)
    for layer in range(LAYERS):
        prefix = f"model.layers.{layer}."
        own = {name.split(".")[-2]: each for name, each in weights.items() if prefix in name}
        x, residual = _norm(recorder, x, own["input_layernorm"], residual)
        x = _matmul(_attend(recorder, x, own), own["o_proj"])
        x, residual = _norm(recorder, x, own["post_attention_layernorm"], residual)
        x = _gate(recorder, _matmul(x, np.concatenate([own["gate_proj"], own["up_proj"]])))
        x = _matmul(x, own["down_proj"])
    x, _ = _norm(recorder, x, weights["model.norm.weight"], residual)
    logits = _matmul(x, embeddings)
    recorder.run("softmax", x=logits)
    recorder.run("log_softmax", x=logits, to="f32")
    return recorder.digests(), int(logits[-1].astype(np.float32).argmax())


def _convert(recorder, x):
    """Casts, quantises, dequantises and reduces a matrix."""
    for keys in CASTS:
        recorder.run("cast", x=x, **keys, to_packed=True)
    for keys in RECIPES:
        elements, scale, *global_scale = recorder.run("quantize", x=x, **keys, to_packed=True)
        back = keys | {"from_": keys["to"], "to": "bf16", "scale": scale}
        if global_scale:
            back["global_scale"] = global_scale[0]
        recorder.run("dequantize", x=elements, **back)
    for axis in [0, 1]:
        recorder.run("reduce", x=x, fn="sum", axis=axis, to="f32")
    [amax] = recorder.run("reduce", x=x, fn="absmax", axis=0, to="f32")
    recorder.run("quantize", x=x, scheme="axis", to="i8", scale=amax / np.float32(127))


def _norm(recorder, x, weight, residual):
    tensors = {"x": x, "weight": weight, "residual": residual, "eps": EPS}
    normalised, h = recorder.run("rmsnorm", **tensors)
    for keys in [{"to": "f32"}, {"stepwise": True}, *ONE_PASS_RECIPES]:
        recorder.run("rmsnorm", **tensors, **keys)
    recorder.run("layernorm", **tensors, to="f32")
    _convert(recorder, h)
    return normalised, h


def _gate(recorder, x):
    [result] = recorder.run("silu_mul", x=x)
    for keys in [{"to": "f32"}, {"stepwise": True}, *ONE_PASS_RECIPES]:
        recorder.run("silu_mul", x=x, **keys)
    for keys in [{}, {"to": "f32"}, {"approximate": "tanh"}]:
        recorder.run("gelu_mul", x=x, **keys)
    _convert(recorder, result)
    return result


def _attend(recorder, x, weights):
    def heads(name):
        split = _matmul(x, weights[name]).reshape(len(x), -1, HEAD_WIDTH).swapaxes(0, 1)
        return split if name == "q_proj" else split.repeat(HEADS // KV_HEADS, axis=0)

    scores = _matmul(_rotate(heads("q_proj")), _rotate(heads("k_proj")), HEAD_WIDTH**-0.5)
    scores[:, ~np.tri(len(x), dtype=bool)] = -np.inf
    [attention] = recorder.run("softmax", x=scores)
    return _matmul(attention, heads("v_proj").swapaxes(1, 2)).swapaxes(0, 1).reshape(x.shape)


def _rotate(x):
    """The rotary embedding, with wavecast's exp, sin and cos, since libms differ in their bits."""
    half = HEAD_WIDTH // 2
    angle = wavecast.map(
        f"position * exp(-index / {half} * log({ROPE_THETA}))",
        position=np.arange(x.shape[1], dtype=np.float32)[:, None],
        index=np.tile(np.arange(half, dtype=np.float32), 2),
    )
    turned = np.concatenate([-x[..., half:], x[..., :half]], axis=-1)
    return wavecast.map("x * cos(a) + y * sin(a)", x=x, y=turned, a=angle, to="bf16")


def _matmul(a, b, factor=1):
    """a @ b.T * factor in bf16, with the same bits from any BLAS.

    Rows are rounded to integers of 20 bits, so each partial sum is exact in f64.
    """
    (a, a_exponents), (b, b_exponents) = _as_integers(a), _as_integers(b)
    exact = np.ldexp(a @ b.swapaxes(-1, -2), a_exponents + b_exponents.swapaxes(-1, -2))
    # Adding 0 removes a -0, which would depend on whether a BLAS starts its sums from +0.
    return (exact * factor + 0.0).astype(np.float32).astype(ml_dtypes.bfloat16)


def _as_integers(x):
    x = x.astype(np.float64)
    exponents = np.frexp(np.abs(x).max(axis=-1, keepdims=True))[1] - 20
    return np.rint(np.ldexp(x, -exponents)), exponents


if __name__ == "__main__":
    weights = load_weights()
    activations, _ = digest_activations(weights, load_vocabulary())
    digests.write(GOLDEN, digest_weights(weights) | activations)
