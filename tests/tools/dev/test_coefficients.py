import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def test_the_coefficients_are_what_their_script_makes():
    made = subprocess.check_output([sys.executable, ROOT / "tools/dev/coefficients.py"], text=True)
    assert made == (ROOT / "kernels_src/wavecast/math/coefficients.h").read_text()
