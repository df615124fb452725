import os

import pytest
from caches import ROOT


@pytest.fixture(autouse=True)
def _provider():
    if not (ROOT / "build/lib/libwavecast_onnxruntime.so").exists():
        required = "WAVECAST_TEST_REQUIRE_ALL" in os.environ
        (pytest.fail if required else pytest.skip)("the provider was not built")
