import pytest
from caches import ROOT

import wavecast


@pytest.fixture(autouse=True)
def _shared_cache():
    wavecast.configure(cache_dir=ROOT / "build/tests/cache")
