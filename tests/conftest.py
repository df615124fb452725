import os
import subprocess
from contextlib import ExitStack

import numpy as np
import pytest
from caches import ROOT, Workers
from safetensors.numpy import load_file, save_file

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def build():
    return ROOT / "build"


@pytest.fixture
def variables(build):
    """The CLI's environment: no GPU, and the cache that the tests share."""
    return {k: v for k, v in os.environ.items() if not k.startswith("WAVECAST_")} | {
        "WAVECAST_CACHE_DIR": str(build / "tests/cache"),
        "WAVECAST_HIP_RUNTIME": "/none",
        "WAVECAST_CUDA_DRIVER": "/none",
    }


@pytest.fixture
def wavecast(build, tmp_path, variables):
    """Runs the CLI in the test's folder, and checks its exit status."""

    def run(words, *more, status=0, env=None, **options):
        result = subprocess.run(
            [build / "bin/wavecast", *words.split(), *more],
            cwd=tmp_path,
            env=variables | (env or {}),
            text=True,
            **PIPES | {"timeout": 600} | options,
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def start(build, tmp_path, variables):
    """Starts the CLI, and kills it at the end of the test."""
    with ExitStack() as processes:

        def begin(words, env=None):
            command = [build / "bin/wavecast", *words.split()]
            process = subprocess.Popen(
                command, cwd=tmp_path, env=variables | (env or {}), text=True, **PIPES
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield begin


@pytest.fixture
def cache(tmp_path, variables):
    """Gives the test a cache of its own, which does not exist yet."""
    variables["WAVECAST_CACHE_DIR"] = str(tmp_path / "cache")
    old_mask = os.umask(0o022)
    yield tmp_path / "cache"
    os.umask(old_mask)


@pytest.fixture
def workers(tmp_path):
    return Workers(tmp_path / "workers")


@pytest.fixture
def cast(wavecast, tmp_path):
    """Casts to f16 from one format or from two, and compares with NumPy."""
    x = np.linspace(-3, 3, 99)
    np.save(tmp_path / "x.npy", x.astype("f4"))

    def run(kernels=1, status=0, **options):
        tensors = {dtype: x.astype(dtype) for dtype in ["f4", "f8"][:kernels]}
        save_file(tensors, tmp_path / "x.safetensors")
        words = "run cast to=f16 --in x.safetensors --out y.safetensors"
        result = wavecast(words, status=status, **options)
        if status == 0:
            for name, y in load_file(tmp_path / "y.safetensors").items():
                np.testing.assert_array_equal(y, tensors[name].astype("f2"))
        return result

    return run


@pytest.fixture
def standin(build):
    """The path of a driver that accepts launches and computes nothing."""

    def find(name):
        path = build / f"tests/standins/libstandin_{name}.so"
        if not path.exists():
            required = "WAVECAST_TEST_REQUIRE_ALL" in os.environ
            (pytest.fail if required else pytest.skip)(f"{path.name} was not built")
        return str(path)

    return find
