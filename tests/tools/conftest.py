import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def build():
    return ROOT / "build"


@pytest.fixture
def wavecast(build, tmp_path):
    """Runs the CLI in the test's folder, with no GPU, and checks its exit status."""

    def run(words, *more, status=0, env=None, **options):
        variables = {k: v for k, v in os.environ.items() if not k.startswith("WAVECAST_")}
        variables |= {
            "WAVECAST_CACHE_DIR": str(build / "tests/cache"),
            "WAVECAST_HIP_RUNTIME": "/none",
            "WAVECAST_CUDA_DRIVER": "/none",
        }
        result = subprocess.run(
            [build / "bin/wavecast", *words.split(), *more],
            cwd=tmp_path,
            env=variables | (env or {}),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )
        assert result.returncode == status, result.stderr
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
