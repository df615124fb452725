"""`warm` and `show` on a user's source."""

import json
import shutil
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[3] / "examples/row_sum.cu"
ROW_SUM = "kernel file=row_sum.cu entry=row_sum<T>"


@pytest.fixture(autouse=True)
def example(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)


def test_a_warmed_kernel_is_a_hit_from_another_folder(wavecast, tmp_path):
    env = {"WAVECAST_CACHE_DIR": str(tmp_path / "cache")}
    warm = wavecast(f"warm {ROW_SUM} T=f16,fp8 --target gfx90a,cpu --json", env=env)
    assert json.loads(warm.stdout)["compiled"] == 4
    (tmp_path / "moved").mkdir()
    (tmp_path / "row_sum.cu").rename(tmp_path / "moved/row_sum.cu")
    words = "show kernel T=half entry=row_sum<T> file=moved/row_sum.cu --target gfx90a --json"
    report = json.loads(wavecast(words, env=env | {"WAVECAST_NO_COMPILE": "1"}).stdout)
    assert report["argument_bytes"] == [8, 8, 4]
    assert report["entry"].startswith("_Z7row_sum")
    assert (report["warp_size"], report["scratch_bytes"]) == (64, 0)


def test_show_has_the_assembly_and_the_code_object(wavecast, tmp_path):
    assert "ds_bpermute" in wavecast(f"show {ROW_SUM} T=bf16 --target gfx1030 --asm").stdout
    wavecast(f"show {ROW_SUM} T=bf16 --target gfx1030 --binary k.hsaco")
    assert (tmp_path / "k.hsaco").read_bytes().startswith(b"\x7fELF")


def test_headers_come_from_beside_the_file_and_from_include_folders(wavecast, tmp_path):
    (tmp_path / "my include").mkdir()
    (tmp_path / "my include/far.h").write_text("constexpr int kFar = SIZE;")
    (tmp_path / "near.h").write_text("#include <far.h>")
    (tmp_path / "k.cu").write_text(
        '#include "near.h"\nWAVECAST_GLOBAL void k(char (*x)[kFar]) {}\nstatic_assert(kFar == 3);'
    )
    words = "show kernel file=k.cu entry=k"
    wavecast(words, "-I", "my include", "--option=-DSIZE=3")
    assert "k.cu:3:" in wavecast(words, "-Imy include", "--option=-DSIZE=4", status=1).stderr
    assert "cannot find far.h" in wavecast(words, status=1).stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("warm kernel entry=k", 2, "file= is missing"),
        ("warm kernel file=row_sum.cu", 2, "entry= is missing"),
        ("warm kernel file=none.cu entry=k", 1, "none.cu"),
        (f"warm {ROW_SUM} T=f17", 2, "T=f17"),
        (f"show {ROW_SUM} T=f16,f32", 2, "one value"),
        ("warm cast from=f32 to=f16 -I .", 2, "your own kernels"),
        (f"run {ROW_SUM} --in a.npy --out b.npy", 2, "warm and show"),
    ],
)
def test_a_mistake_is_explained(wavecast, words, status, message):
    assert message in wavecast(words, status=status).stderr
