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


def median_seconds(write: Callable[[Path], object], result: Path, runs: int) -> float:
    times = []
    for _ in range(runs):
        os.sync()
        times.append(seconds(partial(write, result)))
        shutil.rmtree(result)
    return statistics.median(times)


def rows() -> Iterator[Row]:
    logger.remove()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        usual, result = write_model(Path(folder) / "usual", 2), Path(folder) / "result"
        ours, memory = {}, {}
        for name, (scheme, goal) in TARGETS.items():
            # This untimed run puts the kernels in the cache.
            memory[name] = convert(usual, f"--to={name}", result)
            shutil.rmtree(result)
            ours[name] = median_seconds(partial(convert, usual, f"--to={name}"), result, 5)
            peer = partial(model_free_ptq, usual, scheme=scheme, max_workers=1, device="cpu")
            theirs = median_seconds(peer, result, 3)
            yield Row(
                f"convert to {name}, 256 MiB", "model_free_ptq", "s", ours[name], theirs, goal
            )

        for name, search in [
            ("nvfp4", "four-over-six"),
            *((n, "full") for n in ("nvfp4", "mxfp4", "int4")),
        ]:
            flags = f"--to={name} --search={search}"
            searched = median_seconds(partial(convert, usual, flags), result, 3)
            yield Row(f"convert {flags}", "no search", "s", searched, ours[name], None)

        large = write_model(Path(folder) / "large", 20)
        for name in ("fp8", "nvfp4"):
            work = f"convert to {name}, 2.5 GiB"
            tenth = median_seconds(partial(convert, large, f"--to={name}"), result, 3) / 10
            yield Row(f"{work}: a tenth of the time", "256 MiB", "s", tenth, ours[name], 0.8)
            peak = convert(large, f"--to={name}", result)
            shutil.rmtree(result)
            yield Row(f"{work}: peak memory", "256 MiB", "MiB", peak, memory[name], 0.8)
