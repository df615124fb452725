"""wavecast.convert, and the keys of quantize that it rests on, against NumPy."""

import numpy as np
import pytest
from checkpoints import BF16, FP4, FP8, MLP, llama_shards, normal, read_model, write_model

import wavecast

F = np.float32


def test_convert_takes_any_path_and_returns_the_report(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    write_model(tmp_path / "-a $(b)", *llama_shards())
    report = wavecast.convert(
        "-a $(b)", tmp_path / "c d", "fp8", ignore=["self_attn", "--x"], shard=(0, 1)
    )
    assert (report["complete"], report["total"]["changed"]) == (True, 3)
    assert read_model(tmp_path / "c d")[f"{MLP}.up_proj.weight"].dtype == FP8
    assert "'--x'" in caplog.text


def test_convert_raises_the_packages_errors_and_follows_its_settings(tmp_path):
    source, result = write_model(tmp_path / "a", *llama_shards()), tmp_path / "b"
    with pytest.raises(wavecast.FileError, match="no folder"):
        wavecast.convert(tmp_path / "missing", result, "fp8")
    with pytest.raises(wavecast.InvalidArgumentError, match="choose fp8"):
        wavecast.convert(source, result, "fp5")
    with pytest.raises(wavecast.InvalidArgumentError, match="--jobs"):
        wavecast.convert(source, result, "fp8", jobs=0)
    wavecast.configure(cache_dir=tmp_path / "empty", no_compile=True)
    with pytest.raises(wavecast.NotCachedError):
        wavecast.convert(source, result, "fp8")


def fp4_errors(groups, scales):
    """Each group's squared error, in f64."""
    rounded = np.clip(groups / scales, -6, 6).astype(FP4).astype("f8") * scales
    return ((groups - rounded) ** 2).sum(-1)


@pytest.fixture
def heavy_tailed():
    return np.random.default_rng(3).standard_t(3, (64, 256)).astype(BF16)


def test_a_full_search_finds_the_best_of_all_nvfp4_scales(heavy_tailed):
    _, scales, factor = wavecast.quantize(heavy_tailed, "nvfp4", search="full")
    groups = heavy_tailed.astype("f8").reshape(64, -1, 16)
    every = np.arange(1, 127, dtype="u1").view(FP8).astype("f8") * factor
    least = np.min([fp4_errors(groups, each) for each in every], 0)
    np.testing.assert_allclose(
        fp4_errors(groups, scales.astype("f8")[..., None] * factor), least, rtol=1e-5
    )


def test_a_full_search_finds_the_best_of_all_mx_scales(heavy_tailed):
    _, scales = wavecast.quantize(heavy_tailed, "mx", "e2m1", search="full")
    groups = heavy_tailed.astype("f8").reshape(64, -1, 32)
    least = np.min([fp4_errors(groups, 2.0**exponent) for exponent in range(-12, 12)], 0)
    np.testing.assert_allclose(fp4_errors(groups, scales.astype("f8")[..., None]), least, rtol=1e-5)


def test_four_over_six_takes_four_only_where_it_is_better():
    x = np.zeros((3, 16), F)
    x[:, :2] = [[24, 20], [24, 18], [24, 12]]
    codes, scales, factor = wavecast.quantize(x, "nvfp4", search="four_over_six")
    assert factor == F(24 / 1536)
    assert scales.ravel().tolist() == [384, 384, 256]
    assert codes[:, :2].tolist() == [[4, 3], [4, 3], [6, 3]]


@pytest.mark.parametrize(("to", "low", "high"), [("i4", -8, 7), ("u8", 0, 255)])
def test_zero_points_fit_each_rows_range_to_the_integers(to, low, high):
    x = normal(5, 100, dtype=F) + F([[-1], [-0.05], [0], [0.05], [1]])
    codes, scales, zero_points = wavecast.quantize(x, "token", to, symmetric=False)
    least, greatest = x.min(1, keepdims=True, initial=0), x.max(1, keepdims=True, initial=0)
    np.testing.assert_array_equal(scales, (greatest - least) / F(high - low))
    np.testing.assert_array_equal(zero_points, np.rint(low - least / scales))
    np.testing.assert_array_equal(
        codes.astype(F), np.clip(np.rint(x / scales) + zero_points, low, high)
    )


def test_scale_via_rounds_up_before_the_elements_are_made():
    codes, scale = wavecast.quantize(F([[127.1, 100]]), "token", "i8", scale_via="bf16")
    assert (scale.item(), codes.tolist()) == (1 + 2**-7, [[126, 99]])


@pytest.mark.parametrize(
    "keys",
    [
        {"max": 7},
        {"group": 4},
        {"group": 24},
        {"round": "up"},
        {"scale": F([[1]])},
        {"search": "four_over_six"},
    ],
)
def test_a_search_that_could_not_keep_its_promise_is_refused(keys):
    with pytest.raises(wavecast.InvalidArgumentError, match="search"):
        wavecast.quantize(np.ones((1, 4), F), "group", "i4", **{"search": "full"} | keys)
