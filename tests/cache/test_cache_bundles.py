"""`cache export` and `import`, against the documented format."""

import hmac
import json
import os
import struct
import subprocess

import pytest
import xxhash
import zstandard
from caches import KEY, ROOT, counts, entries, field, make_entry, put_entry, warnings

GOLDEN = ROOT / "tests/golden/1"


def make_bundle(unpacked, count, key=None, version=1, size=None):
    data = b"WAVEBNDL" + struct.pack("<IQQ", version, count, size or len(unpacked))
    data += zstandard.compress(unpacked)
    data += xxhash.xxh3_128_digest(data)
    return data + (hmac.digest(key.encode(), data, "sha256") if key else bytes(32))


def test_a_bundle_has_the_documented_layout(wavecast, cache, tmp_path):
    paths = sorted(put_entry(cache, number) for number in range(3))
    wavecast("cache export b", env=KEY)
    data = (tmp_path / "b").read_bytes()
    unpacked = b"".join(field(path.read_bytes()) for path in paths)
    assert data[:28] == b"WAVEBNDL" + struct.pack("<IQQ", 1, 3, len(unpacked))
    assert zstandard.decompress(data[28:-48]) == unpacked
    assert data[-48:-32] == xxhash.xxh3_128_digest(data[:-48])
    assert data[-32:] == hmac.digest(KEY["WAVECAST_CACHE_KEY"].encode(), data[:-32], "sha256")


def test_separate_builds_export_the_same_bytes(wavecast, tmp_path):
    warm = "warm cast from=f32 to=f16 --variant contiguous --target"
    for name, targets in [("a", "gfx90a,sm_80,cpu"), ("b", "cpu,sm_80,gfx90a")]:
        wavecast(f"{warm} {targets} --cache-dir {name}")
        wavecast(f"cache export {name}.bundle --cache-dir {name}")
    assert (tmp_path / "a.bundle").read_bytes() == (tmp_path / "b.bundle").read_bytes()


def test_import_restores_the_files_and_takes_a_pipe(wavecast, cache, tmp_path):
    put_entry(cache, 1)
    put_entry(tmp_path / "mounted", 2)
    put_entry(cache, 3).write_bytes(b"damaged")
    with (tmp_path / "b").open("wb") as file:
        result = wavecast("cache export -", stdout=file, env={"WAVECAST_CACHE_PATH": "mounted"})
    assert "damaged" in warnings(result)[0]
    with subprocess.Popen(["cat", tmp_path / "b"], stdout=subprocess.PIPE) as cat:
        result = wavecast("cache import - b --cache-dir new --json", stdin=cat.stdout)
    assert json.loads(result.stdout) == {"imported": 2, "cached": 2}
    expected = sorted(put_entry(tmp_path / "expected", number) for number in [1, 2])
    assert [(path.name, path.read_bytes()) for path in entries(tmp_path / "new")] == [
        (path.name, path.read_bytes()) for path in expected
    ]


def test_with_a_key_only_bundles_signed_with_it_are_imported(wavecast, cache, tmp_path):
    unpacked = field(make_entry(bytes(16)))
    for key, reason in [(None, "not signed"), ("another key of sixteen bytes", "another key")]:
        (tmp_path / "b").write_bytes(make_bundle(unpacked, 1, key))
        assert reason in wavecast("cache import b", env=KEY, status=1).stderr
    assert not cache.exists()
    assert "not checked" in warnings(wavecast("cache import b --cache-dir other"))[0]
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfanother key of sixteen bytes\r\n")
    assert wavecast("cache import b", env={"WAVECAST_CACHE_KEY_FILE": "key"}).stderr == ""
    assert len(entries(cache)) == 1


@pytest.mark.parametrize(
    ("env", "status"),
    [({"WAVECAST_CACHE_KEY": "short"}, 2), ({"WAVECAST_CACHE_KEY_FILE": "no"}, 1)],
)
def test_an_unusable_key_stops_the_import(wavecast, cache, env, status):
    result = wavecast("cache import", GOLDEN / "kernels.bundle", env=env, status=status)
    assert "key" in result.stderr.lower()
    assert not cache.exists()


def test_a_bundle_cannot_write_outside_the_cache(wavecast, cache, tmp_path):
    key = b"../../../escaped"
    (tmp_path / "b").write_bytes(make_bundle(field(make_entry(key, b"/tmp/escaped")), 1))
    wavecast("cache import b")
    assert entries(tmp_path) == [cache / "2e" / f"{key.hex()}.wavecast"]
    assert sorted(os.listdir(tmp_path)) == ["b", "cache"]


GOOD = field(make_entry(bytes(16)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x1f\x8b a tar file", "no bundle"),
        (make_bundle(GOOD, 1)[:-1], "cut short"),
        (make_bundle(GOOD, 1, version=2), "version 2"),
        (make_bundle(GOOD + field(b"no entry"), 2), "malformed"),
        (make_bundle(GOOD + field(make_entry(b"../a")), 2), "malformed"),
        (make_bundle(GOOD, 10**6 + 1), "limit of 1000000 entries"),
        (make_bundle(GOOD, 1, size=2**32 + 1), "4 GiB unpacked"),
        (make_bundle(struct.pack("<Q", 2**28 + 1), 1, size=2**29), "limit of 256 MiB"),
        (make_bundle(GOOD * 20, 20), "WAVECAST_CACHE_MAX_SIZE"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_bundle_is_refused_whole(wavecast, cache, tmp_path, data, message):
    (tmp_path / "b").write_bytes(data)
    result = wavecast("cache import b", env={"WAVECAST_CACHE_MAX_SIZE": "1kB"}, status=1)
    assert message in result.stderr
    assert not cache.exists()


def test_a_huge_file_is_refused_unread(wavecast, tmp_path):
    (tmp_path / "b").touch()
    os.truncate(tmp_path / "b", 2**36)
    assert "limit is 1 GiB" in wavecast("cache import b", status=1).stderr
    assert "limit is 64 MiB" in wavecast("warm --manifest b", status=1).stderr


def test_an_empty_shard_exports_an_empty_bundle(wavecast, cache):
    assert "no entries" in warnings(wavecast("cache export b"))[0]
    assert "0 imported" in wavecast("cache import b").stdout


def test_bundles_that_fit_one_by_one_but_not_together_fail(wavecast, cache, tmp_path):
    for number in range(2):
        put_entry(tmp_path / f"part{number}", number)
        wavecast(f"cache export {number} --cache-dir part{number}")
    limit = {"WAVECAST_CACHE_MAX_SIZE": "1500"}
    assert "do not fit" in wavecast("cache import 0 1", env=limit, status=1).stderr


def test_the_files_of_format_1_still_open(wavecast, cache, tmp_path):
    wavecast("cache import", GOLDEN / "kernels.bundle", env=KEY)
    # A checkout may belong to anyone.
    golden = {"WAVECAST_CACHE_DIR": str(GOLDEN / "cache"), "WAVECAST_CACHE_TRUST": "all"}
    for env in [{}, golden]:
        listed = json.loads(wavecast("cache list --json", env=env).stdout)["entries"]
        assert [(each["status"], each["target"], each["kernel"][:20]) for each in listed] == [
            ("good", "gfx942", "cast from=f32 to=f16"),
            ("good", "gfx942", "fill<T> of fill.cu T"),
        ]
    manifest = GOLDEN / "manifest.jsonl"
    result = wavecast("warm --target cpu --json --cache-dir new --manifest", manifest)
    # Two variants of three casts and of a map, and three kernels of a user's.
    assert counts(result) == (11, 0, 0)
