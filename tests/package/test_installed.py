import re

import numpy as np
import pytest
from caches import ROOT, WARM, counts
from installations import CAST_C, cast_with_pkg_config, cmake_build, run
from ml_dtypes import bfloat16, float8_e4m3fn

LIBRARY = ROOT / "build/lib/libwavecast.so"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "made")
    return (folder / "made").rename(folder / "moved here")


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    out = tmp_path_factory.mktemp("examples")
    cmake_build(prefix / "share/doc/wavecast/examples", out, f"-DCMAKE_PREFIX_PATH={prefix}")
    return out


@pytest.mark.parametrize(
    ("program", "expected"),
    [
        ("cast-c", CAST_C),
        ("cast-cpp", "0 1 2 4 -0.5 6\n"),
        ("norm-c", "scale: 0.00357143\nresidual: 1 -2 2 4\nfp8: 6e f6 76 7e\n"),
    ],
)
def test_the_examples_run_from_a_moved_installation(examples, variables, program, expected):
    assert run(examples / program, env=variables) == expected


def test_a_users_kernel_runs_from_a_moved_installation(examples, variables):
    printed = run(examples / "row_sum-cpp", ROOT / "examples/row_sum.cu", env=variables)
    assert printed == "bf16: 50 300\ne4m3fn: 48 288\n"


def test_the_decode_step_equals_numpys(examples, variables):
    def weights(rows, columns):
        row, column = np.ogrid[:rows, :columns]
        return ((row * 7 + column * (row + 3)) % 11 - 5) / 16

    def rounded(x, dtype=bfloat16):
        return x.astype("f4").astype(dtype).astype("f8")

    h = weights(2, 64)[1] + 0.125
    normed = rounded(h / np.sqrt((h * h).mean() + 1e-6) * 0.5)
    scale = abs(normed).max() / 448
    both = rounded(weights(192, 64) @ rounded(normed / scale, float8_e4m3fn) * scale)
    logits = rounded(weights(8, 96) @ rounded(both[:96] / (1 + np.exp(-both[:96])) * both[96:]) / 8)
    printed = np.float64(run(examples / "decode_step-cpp", env=variables).split())
    np.testing.assert_allclose(printed, np.exp(logits) / np.exp(logits).sum(), rtol=1e-4)


def test_an_installation_names_no_folder_of_the_build(prefix):
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(ROOT) not in path.read_text()
    for path in [prefix / "bin/wavecast", *prefix.glob("lib*/*.so"), *prefix.glob("libexec/*/*")]:
        assert str(ROOT) not in run("readelf", "-d", path)


def test_the_debian_package_compiles_and_casts(tmp_path, variables, cache):
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("wavecast_*.deb")
    assert re.search(r"libclang-cpp.*libfmt", run("dpkg-deb", "--field", package, "Depends"))
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert counts(run(tmp_path / "root/usr/bin/wavecast", *WARM.split(), env=variables))[0] == 1
    assert cast_with_pkg_config(tmp_path / "root", tmp_path / "cast", variables) == CAST_C


def symbols(which):
    return {line.split()[-1] for line in run("nm", "-DC", which, LIBRARY).splitlines()}


def test_the_library_exports_the_listed_c_api_and_nothing_else():
    listed = set((ROOT / "tests/golden/exports.txt").read_text().split())
    header = (ROOT / "include/wavecast/wavecast.h").read_text()
    assert set(re.findall(r"WAVECAST_API [^(\n]*\b(wavecast_\w+)\(", header)) == listed
    assert symbols("--defined-only") == listed


def test_the_library_imports_no_symbol_that_a_host_program_could_interpose():
    needed = run("nm", "-DC", "--undefined-only", LIBRARY)
    assert not re.search(r"spdlog|redis|llvm|clang|boost|fcontext|XXH", needed)
    # fmt's symbols carry its major version, so an incompatible copy cannot interpose them.
    assert not re.search(r"fmt::(?!v\d+::)", needed)
    assert "dlopen" in needed


def test_the_library_has_no_static_tls_so_dlopen_can_load_it():
    assert "STATIC_TLS" not in run("readelf", "-d", LIBRARY)
