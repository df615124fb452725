"""`run cast`, and the reading and writing of .safetensors and .npy files."""

import contextlib
import json
import os
import resource
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save, save_file
from tensors import ML_DTYPES, expected_bytes, load, packed

VALUES = np.random.default_rng(0).normal(0, 2, (6, 20)).astype(np.float32)
STORED_AS = {"bf16": "BF16", "e5m2": "F8_E5M2", "e4m3fn": "F8_E4M3", "e4m3fnuz": "F8_E4M3FNUZ"}
STORED_AS |= {"e5m2fnuz": "F8_E5M2FNUZ", "e2m3": "F6_E2M3", "e3m2": "F6_E3M2", "e2m1": "F4"}


@pytest.mark.parametrize("name", ML_DTYPES)
def test_floats_get_ml_dtypes_codes_and_the_rest_is_copied(wavecast, tmp_path, name):
    tensors = {"wéight": VALUES, "ids": np.arange(5), "empty": np.zeros((0, 128), np.float32)}
    save_file(tensors, tmp_path / "a.safetensors", metadata={"format": "pt"})
    wavecast(f"run cast to={name} --in a.safetensors --out b.safetensors")
    result = load(tmp_path / "b.safetensors")
    assert result["wéight"] == {
        "dtype": STORED_AS[name],
        "shape": [6, 20],
        "data": expected_bytes(VALUES, name),
    }
    assert result["ids"] == {"dtype": "I64", "shape": [5], "data": np.arange(5).tobytes()}
    assert result["empty"]["shape"] == [0, 128]
    with safe_open(tmp_path / "b.safetensors", "numpy") as file:
        assert file.metadata() == {"format": "pt"}


@pytest.mark.parametrize("name", [*ML_DTYPES, "e8m0", "i4", "u2"])
def test_every_code_that_ml_dtypes_saved_has_its_value(wavecast, tmp_path, name):
    others = {"e8m0": ml_dtypes.float8_e8m0fnu, "i4": ml_dtypes.int4, "u2": ml_dtypes.uint2}
    dtype = (ML_DTYPES | others)[name]
    bits = (ml_dtypes.iinfo if name[0] in "iu" else ml_dtypes.finfo)(dtype).bits
    codes = np.arange(1 << bits).astype(np.uint16 if bits == 16 else np.uint8).view(dtype)
    np.save(tmp_path / "a.npy", codes)
    wavecast(f"run cast from={name} to=f32 --in a.npy --out b.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), codes.astype(np.float32))


@pytest.mark.parametrize("container", [np.int16, np.uint16])
def test_codes_saved_as_integers_are_read_with_from(wavecast, tmp_path, container):
    codes = VALUES.astype(ml_dtypes.bfloat16)
    np.save(tmp_path / "a.npy", codes.view(container))
    wavecast("run cast from=bf16 to=f32 --in a.npy --out b.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), codes.astype(np.float32))


def test_npy_results_are_one_per_byte_unless_packing_is_asked_for(wavecast, tmp_path):
    codes = VALUES.astype(ml_dtypes.float4_e2m1fn)
    np.save(tmp_path / "a.npy", VALUES)
    wavecast("run cast to=e2m1 --in a.npy --out b.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy").view(codes.dtype), codes)
    wavecast("run cast to=e2m1 to_packed=true --in a.npy --out b.npy")
    assert np.load(tmp_path / "b.npy").shape == (6, 10)
    assert np.load(tmp_path / "b.npy").tobytes() == packed(codes, 4)
    error = wavecast("run cast from=e2m1 to=f32 --in b.npy --out c.npy", status=1).stderr
    assert "from_packed=true or from_packed=false" in error
    wavecast("run cast from=e2m1 from_packed=true to=f32 --in b.npy --out c.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), codes.astype(np.float32))


@pytest.mark.parametrize("words", ["i4", "i2", "e2m1", "e2m3", "e2m1 to_packed=false"])
@pytest.mark.parametrize("shape", [(3, 5), (3, 8), ()])
def test_what_safetensors_has_no_type_for_reads_back(wavecast, tmp_path, words, shape):
    values = np.random.default_rng(1).integers(-2, 2, shape).astype(np.float32)
    np.save(tmp_path / "a.npy", values)
    wavecast(f"run cast to={words} --in a.npy --out b.safetensors")
    assert list(load(tmp_path / "b.safetensors")) == ["x"]
    wavecast(f"run cast from={words.split()[0]} to=f32 --in b.safetensors --out c.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "c.npy"), values, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8"])
def test_npy_files_as_numpy_saves_them(wavecast, tmp_path, version, order, dtype):
    values = VALUES.reshape(2, 3, 20)
    with open(tmp_path / "my $(file).NPY", "wb") as file:
        np.lib.format.write_array(file, values.astype(dtype, order=order), version)
    wavecast("run cast to=f16 --out b.npy --in", "my $(file).NPY")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), values.astype("<f2"), strict=True)


def test_from_selects_tensors_and_all_stay_aligned(wavecast, tmp_path):
    tensors = {"a": np.float32([1, 2, 3]), "b": np.float16([4]), "c": np.int32([300, 1, 2])}
    save_file(tensors, tmp_path / "a.safetensors")
    wavecast("run cast from=i32 to=i8 --in a.safetensors --out a.safetensors")
    raw = (tmp_path / "a.safetensors").read_bytes()
    size = struct.unpack("<Q", raw[:8])[0]
    for name, entry in json.loads(raw[8 : 8 + size]).items():
        assert (8 + size + entry["data_offsets"][0]) % {"a": 4, "b": 2, "c": 1}[name] == 0
    result = load(tmp_path / "a.safetensors")
    assert [result[name]["dtype"] for name in "abc"] == ["F32", "F16", "I8"]
    assert list(result["c"]["data"]) == [44, 1, 2]


def test_the_report_counts_what_was_lost(wavecast, tmp_path):
    np.save(tmp_path / "a.npy", np.float32([1000, -500, 1e-5, 0, 1.0625, np.nan]))
    total = json.loads(wavecast("run cast to=e4m3fn --in a.npy --out b.npy --json").stdout)["total"]
    assert (total["saturated"], total["overflowed"], total["zeroed"]) == (2, 0, 1)
    assert total["max_error"] == 552
    assert total["relative_error"] == pytest.approx(np.hypot(552, 52) / np.hypot(1000, 500), 1e-5)
    text = wavecast("run cast to=e4m3fn saturate=false --in a.npy --out b.npy").stdout
    assert text.splitlines()[1].split()[-3:] == ["0", "2", "1"]
    text = wavecast("run cast to=bool --in a.npy --out b.npy").stdout
    assert text.splitlines()[1].split()[-3:] == ["0", "0", "0"]


def test_the_random_stream_continues_across_chunks_and_tensors(wavecast, tmp_path):
    half = (1 << 22) + 1000
    ties = np.full(2 * half, 1.0625, np.float16)
    save_file({"x": ties}, tmp_path / "one.safetensors")
    save_file({"a": ties[:half], "b": ties[half:]}, tmp_path / "two.safetensors")

    def codes(name, words):
        wavecast(f"run cast to=e4m3fn round=sr {words} --in {name} --out b.safetensors")
        return b"".join(t["data"] for _, t in sorted(load(tmp_path / "b.safetensors").items()))

    whole = codes("one.safetensors", "seed=5")
    assert codes("two.safetensors", "seed=5") == whole
    assert codes("one.safetensors", "seed=5 offset=0x10")[:1000] == whole[16:1016]
    assert codes("one.safetensors", "seed=6")[:1000] != whole[:1000]


def safetensors_file(header, data=bytes(8)):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(shape=(2,), offsets=(0, 8), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def npy_file(descr="'<f4'", shape="(2,)", data=bytes(8)):
    text = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + data


BAD_FILES = [
    (b"", "truncated"),
    (b"just some text, and no tensors", "not a .safetensors or .npy"),
    (b"PK\x03\x04" + bytes(40), "zip archive"),
    (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    (struct.pack("<Q", 1000) + b"{}", "header should have 1000 bytes"),
    (safetensors_file(b'{"x": '), "not valid JSON"),
    (safetensors_file(b"[1]"), "not a JSON object"),
    (safetensors_file(b"[" * 100000), "nested"),
    (safetensors_file(b'{"x": 1, "x": 2}'), "'x' twice"),
    (safetensors_file({"x": 1}), 'no "dtype"'),
    (safetensors_file({"x": entry(dtype="F33")}), "unknown dtype 'F33'"),
    (safetensors_file({"x": entry(shape=[3])}), "has 8 bytes, but its shape says 3"),
    (safetensors_file({"x": entry(shape=[-2])}), "whole numbers"),
    (safetensors_file({"x": entry(shape=[2**62, 4, 2])}), "no file could hold"),
    (safetensors_file({"x": entry(offsets=[8, 0])}), "data_offsets"),
    (safetensors_file({"x": entry(shape=[4], offsets=[0, 16])}), "truncated"),
    (safetensors_file({"x": entry(), "y": entry()}), "overlaps"),
    (safetensors_file({"x": entry(shape=[1], offsets=[4, 8])}), "gap"),
    (safetensors_file({"x": entry()}, bytes(9)), "belong to no tensor"),
    (safetensors_file({"x": entry(shape=[1] * 64 + [2])}), "more than 64 values"),
    (safetensors_file({"x": entry(), "__metadata__": {"a": 1}}), "not a string"),
    (safetensors_file({"x": entry(), "__metadata__": {"wavecast:x": "{}"}}), "'wavecast:x'"),
    (safetensors_file({"x": entry(dtype="I32")}), "no floating-point tensor, only i32"),
    (npy_file(shape="(3,)"), "truncated"),
    (npy_file(shape="(1,)"), "needs 4 bytes of data, but it has 8"),
    (npy_file(shape="(-2,)"), "size '-2'"),
    (npy_file(shape=f"({2**62}, 4)"), "no file could hold"),
    (npy_file(descr="'|O'"), "type '|O'"),
    (npy_file(descr="[('a', '<f4')]"), "structured"),
    (npy_file(descr="'|V2'", shape="(4,)"), "from="),
    (b"\x93NUMPY\x09\x00" + bytes(20), "version 9"),
]


@pytest.mark.parametrize(("contents", "message"), BAD_FILES, ids=[m for _, m in BAD_FILES])
def test_a_bad_file_is_explained_and_the_output_stays(wavecast, tmp_path, contents, message):
    (tmp_path / "bad").write_bytes(contents)
    (tmp_path / "b.safetensors").write_text("precious")
    error = wavecast("run cast to=f16 --in bad --out b.safetensors", status=1).stderr
    assert message in error
    assert error.startswith("wavecast: bad")
    assert (tmp_path / "b.safetensors").read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("whole", [npy_file(), save({"x": np.float32([1, 2])})], ids=["npy", "st"])
def test_every_truncation_is_an_error(wavecast, tmp_path, whole):
    for size in range(len(whole)):
        (tmp_path / "cut").write_bytes(whole[:size])
        assert "truncated" in wavecast("run cast to=f16 --in cut --out b.npy", status=1).stderr


def test_a_failure_half_way_leaves_the_output_as_it_was(wavecast, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(1_000_000, np.float32))
    (tmp_path / "b.npy").write_text("precious")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    words = "run cast to=f16 --in a.npy --out b.npy"
    assert "cannot write" in wavecast(words, status=1, preexec_fn=limit_file_size).stderr
    no_kernel = {"WAVECAST_NO_COMPILE": "1", "WAVECAST_CACHE_DIR": str(tmp_path / "empty")}
    assert "not in the cache" in wavecast(words, status=1, env=no_kernel).stderr
    assert (tmp_path / "b.npy").read_text() == "precious"
    assert len(list(tmp_path.iterdir())) == 2


def test_a_killed_run_leaves_nothing(start, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(20_000_000, np.float32))
    process = start("run cast to=f16 --in a.npy --out b.npy")

    def is_writing():
        with contextlib.suppress(FileNotFoundError):
            files = [each.readlink() for each in Path(f"/proc/{process.pid}/fd").iterdir()]
            return any(each.parent == tmp_path and each.name != "a.npy" for each in files)

    while not is_writing():
        assert process.poll() is None
    process.kill()
    process.wait()
    assert [each.name for each in tmp_path.iterdir()] == ["a.npy"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_replaced_file_keeps_its_owner(wavecast, tmp_path):
    np.save(tmp_path / "a.npy", VALUES)
    os.chown(tmp_path / "a.npy", 1234, 4321)
    (tmp_path / "a.npy").chmod(0o600)
    wavecast("run cast to=f16 --in a.npy --out a.npy")
    status = (tmp_path / "a.npy").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 4321, 0o600)


def test_a_huge_header_is_refused_within_little_memory(wavecast, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    header = b'{"x":{"dtype":"F32","data_offsets":[0,4],"shape":[' + b"1," * 20_000_000 + b"1]}}"
    (tmp_path / "a").write_bytes(len(header).to_bytes(8, "little") + header + bytes(4))
    result = wavecast("run cast to=f16 --in a --out b.npy", status=1, preexec_fn=limit_memory)
    assert "more than 64 values" in result.stderr


def test_an_output_link_is_replaced_and_its_target_is_untouched(wavecast, tmp_path):
    np.save(tmp_path / "blob.npy", VALUES)
    (tmp_path / "blob.npy").chmod(0o600)
    (tmp_path / "link.npy").symlink_to("blob.npy")
    wavecast("run cast to=f16 --in link.npy --out link.npy")
    assert np.load(tmp_path / "blob.npy").dtype == VALUES.dtype
    assert np.load(tmp_path / "link.npy").dtype == np.float16
    assert (tmp_path / "link.npy").lstat().st_mode == 0o100600
    (tmp_path / "folder.npy").mkdir()
    error = wavecast("run cast to=f16 --in blob.npy --out folder.npy", status=1).stderr
    assert "not a regular file" in error
