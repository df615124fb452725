"""Times `wavecast convert` beside llmcompressor, and on a model ten times as large."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import torch
from llmcompressor import model_free_ptq
from loguru import logger
from report import COMMAND, Row, seconds
from safetensors.torch import save_file

# For each target, llmcompressor's scheme and the goal for the ratio.
TARGETS = {
    "fp8": ("FP8_DYNAMIC", 20),
    "fp8-block": ("FP8_BLOCK", 20),
    "mxfp4": ("MXFP4A16", 40),
    "nvfp4": ("NVFP4A16", 40),
    "int4": ("W4A16", None),
    "int8": ("W8A8", None),
}
SEARCHES = [("nvfp4", "four-over-six"), ("nvfp4", "full"), ("mxfp4", "full"), ("int4", "full")]
ROUNDS = 5
HIDDEN, INTERMEDIATE = 2048, 8192
LAYER_SHAPES = {f"self_attn.{name}_proj": (HIDDEN, HIDDEN) for name in "qkvo"} | {
    "mlp.gate_proj": (INTERMEDIATE, HIDDEN),
    "mlp.up_proj": (INTERMEDIATE, HIDDEN),
    "mlp.down_proj": (HIDDEN, INTERMEDIATE),
}


def write_model(folder: Path, layers: int) -> Path:
    """Llama's linear layers in bf16, with a shard of 128 MiB for each layer."""
    folder.mkdir()
    torch.manual_seed(1)
    weights = {name: (torch.randn(shape) / 50).bfloat16() for name, shape in LAYER_SHAPES.items()}
    weight_map: dict[str, str] = {}
    for layer in range(layers):
        shard = f"model-{layer + 1:05}-of-{layers:05}.safetensors"
        tensors = {f"model.layers.{layer}.{name}.weight": each for name, each in weights.items()}
        save_file(tensors, folder / shard)
        weight_map |= dict.fromkeys(tensors, shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    (folder / "config.json").write_text(json.dumps({"model_type": "llama", "dtype": "bfloat16"}))
    return folder


def convert(source: Path, flags: str, result: Path) -> float:
    """Returns the process's peak resident memory, in MiB."""
    # A child of this process would report this one's memory as its own peak.
    command: list[str | Path] = ["time", "--format=%M", COMMAND, "convert", source, result]
    done = subprocess.run([*command, "--jobs=1", *flags.split()], check=True, capture_output=True)
    return int(done.stderr.split()[-1]) / 1024


def median_seconds(result: Path, *writers: Callable[[Path], object]) -> list[float]:
    """Each writer's median time. They take turns, so that a slow spell hits them all."""
    times: list[list[float]] = [[] for _ in writers]
    for _ in range(ROUNDS):
        for own, write in zip(times, writers, strict=True):
            os.sync()
            own.append(seconds(partial(write, result)))
            shutil.rmtree(result)
    return [statistics.median(each) for each in times]


def rows() -> Iterator[Row]:
    logger.remove()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        usual, result = write_model(Path(folder) / "usual", 2), Path(folder) / "result"
        plain = {name: partial(convert, usual, f"--to={name}") for name in TARGETS}
        for write in plain.values():
            # This untimed run puts the kernels in the cache.
            write(result)
            shutil.rmtree(result)

        for name, (scheme, goal) in TARGETS.items():
            peer = partial(model_free_ptq, usual, scheme=scheme, max_workers=1, device="cpu")
            ours, theirs = median_seconds(result, plain[name], peer)
            yield Row(f"convert to {name}, 256 MiB", "model_free_ptq", "s", ours, theirs, goal)

        for name, search in SEARCHES:
            flags = f"--to={name} --search={search}"
            ours, theirs = median_seconds(result, partial(convert, usual, flags), plain[name])
            yield Row(f"convert {flags}", "no search", "s", ours, theirs, None)

        large = write_model(Path(folder) / "large", 20)
        for name in ("fp8", "nvfp4"):
            work = f"convert to {name}, 2.5 GiB"
            writers = partial(convert, large, f"--to={name}"), plain[name]
            ours, theirs = median_seconds(result, *writers)
            yield Row(f"{work}: a tenth of the time", "256 MiB", "s", ours / 10, theirs, 0.8)
            ours, theirs = (write(Path(folder) / f"{name}{i}") for i, write in enumerate(writers))
            yield Row(f"{work}: peak memory", "256 MiB", "MiB", ours, theirs, 0.8)
