import json

import pytest
from checkpoints import llama_shards, write_model


@pytest.fixture
def convert(wavecast):
    """Converts the test's folder "a" to "b", and returns the report."""

    def run(flags, *more, source="a", destination="b"):
        words = f"convert {source} {destination} --json {flags}"
        return json.loads(wavecast(words, *more).stdout)

    return run


@pytest.fixture
def refusal(wavecast, tmp_path):
    """The error of a conversion, which must leave no destination."""

    def run(flags, *more, status=1, source="a"):
        error = wavecast(f"convert {source} b {flags}", *more, status=status).stderr
        assert not (tmp_path / "b").exists()
        return error

    return run


@pytest.fixture
def llama(tmp_path):
    """Writes a small model to "a", and gives its tensors."""
    shards = llama_shards()
    write_model(tmp_path / "a", *shards, architectures=["LlamaForCausalLM"])
    return {name: each for shard in shards for name, each in shard.items()}
