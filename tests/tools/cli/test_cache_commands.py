"""`wavecast cache`, and the size limit."""

import json
import os
import pty
import time

import pytest
from caches import WARM, counts, entries, put_entry


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def report(wavecast, words, **options):
    return json.loads(wavecast(f"cache {words} --json", **options).stdout)


def test_stats_and_list_describe_the_entries(wavecast, cache, tmp_path):
    assert report(wavecast, "stats")["entries"] == 0
    assert "no cache at" in wavecast("cache verify", status=1).stderr
    wavecast(WARM.replace("cpu", "gfx942,gfx1100 --compiler clang"))
    put_entry(tmp_path / "shipped", 1)
    env = {"WAVECAST_CACHE_MAX_SIZE": "1MiB", "WAVECAST_CACHE_PATH": "shipped"}
    stats = report(wavecast, "stats", env=env)
    assert stats["bytes"] == sum(path.stat().st_size for path in entries(cache))
    assert (stats["entries"], stats["max_bytes"]) == (2, 2**20)
    assert stats["targets"] == {"gfx1100": 1, "gfx942": 1}
    assert stats["read_only"] == [{"folder": str(tmp_path / "shipped"), "entries": 1}]
    assert "of 1 MiB" in wavecast("cache stats", env=env).stdout
    listed = report(wavecast, "list")["entries"]
    assert sorted(each["path"] for each in listed) == list(map(str, entries(cache)))
    assert all(each["kernel"].startswith("cast from=f32 to=f16 ") for each in listed)
    assert "clang   gfx942         cast from=f32" in wavecast("cache list").stdout


def test_verify_names_what_prune_then_removes(wavecast, cache):
    good, damaged, newer = (put_entry(cache, number) for number in range(3))
    damaged.write_bytes(damaged.read_bytes()[:500])
    newer.write_bytes(b"WAVECAST\2\0\0\0")
    (cache / ".wavecast-0123456789abcdef.tmp").touch()
    problems = report(wavecast, "verify", status=1)["problems"]
    found = {each["path"]: each["status"] for each in problems}
    assert found == {str(damaged): "damaged", str(newer): "newer"}
    assert "1 good, 2 bad" in wavecast("cache verify", status=1).stdout
    assert report(wavecast, "prune") == {"removed": 1, "bytes": 500, "temporary_files": 1}
    assert entries(cache) == sorted([good, newer])


def test_prune_keeps_what_was_used_last(wavecast, cache):
    wavecast(WARM)
    [kernel] = entries(cache)
    age(kernel, 50)
    others = [put_entry(cache, number) for number in range(4)]
    for days, path in enumerate(others, 1):
        age(path, days * 10)
    assert counts(wavecast(WARM)) == (0, 1, 0)
    wavecast("cache verify")
    assert report(wavecast, "prune --unused-days 35")["removed"] == 1
    wavecast(f"cache prune --max-size {kernel.stat().st_size + 1999}")
    assert entries(cache) == sorted([kernel, others[0]])


def test_a_store_evicts_down_to_the_limit(wavecast, cache):
    others = [put_entry(cache, number, 10_000) for number in range(12)]
    for days, path in enumerate(others, 1):
        age(path, days)
    assert "evicted, 4 in all" in wavecast(WARM, env={"WAVECAST_CACHE_MAX_SIZE": "100 kB"}).stderr
    assert [path.exists() for path in others] == [True] * 8 + [False] * 4


def test_entries_dated_ahead_do_not_push_out_new_ones(wavecast, cache):
    for number in range(12):
        age(put_entry(cache, number, 10_000), -1 / 24)
    assert counts(wavecast(WARM, env={"WAVECAST_CACHE_MAX_SIZE": "100 kB"})) == (1, 0, 0)
    # Nor does a later process take the new kernel for the oldest.
    assert report(wavecast, "prune --max-size 50kB")["removed"] > 0
    assert counts(wavecast(WARM)) == (0, 1, 0)


def test_an_entry_dated_ahead_ages_from_its_arrival(wavecast, cache):
    entry = put_entry(cache, 1)
    age(entry, -365)
    arrival = entry.stat().st_ctime_ns
    assert report(wavecast, "prune --unused-days 1")["removed"] == 0
    assert entry.stat().st_mtime_ns == arrival
    age(entry, -365)
    assert report(wavecast, "prune --unused-days 0")["removed"] == 1


def written_to_a_terminal(wavecast, words):
    reader, terminal = pty.openpty()
    wavecast(words, stderr=terminal)
    os.write(terminal, b"END")
    written = b""
    while not written.endswith(b"END"):
        written += os.read(reader, 4096)
    os.close(terminal)
    os.close(reader)
    return written.removesuffix(b"END")


def test_warm_shows_progress_only_if_it_has_something_to_compile(wavecast, cache):
    assert "warming" not in wavecast(WARM, env={"WAVECAST_NO_COMPILE": "1"}, status=1).stderr
    assert b"warming" in written_to_a_terminal(wavecast, WARM)
    assert written_to_a_terminal(wavecast, WARM) == b""
    assert wavecast(WARM).stderr == ""


def test_warm_fails_if_its_kernels_do_not_fit(wavecast, cache):
    result = wavecast(WARM, env={"WAVECAST_CACHE_MAX_SIZE": "1kB"}, status=1)
    assert counts(result) == (0, 0, 1)
    assert "WAVECAST_CACHE_MAX_SIZE" in result.stderr


@pytest.mark.parametrize("command", ["clear", "prune --max-size 0"])
def test_only_our_own_files_are_deleted(wavecast, cache, tmp_path, command):
    ours = put_entry(cache, 1)
    outside = put_entry(tmp_path / "outside", 2)
    (cache / outside.parent.name).symlink_to(outside.parent)
    link = ours.with_name(ours.parent.name + "0" * 30 + ".wavecast")
    link.symlink_to(outside)
    kept = [cache / name for name in ["notes.wavecast", ours.name, "a.tmp", ".wavecast-x.tmp"]]
    kept += [ours.with_suffix(".bak"), ours.with_name("a.wavecast"), put_entry(cache / "sub", 3)]
    for path in kept:
        path.touch()
    assert report(wavecast, command)["removed"] == 1
    assert not ours.exists()
    assert all(path.exists() for path in [*kept, link, outside])


def test_clear_leaves_nothing(wavecast, cache):
    wavecast(WARM)
    assert "removed 1 entry" in wavecast("cache clear").stdout
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CACHE_MAX_SIZE", "2 gigs"),
        ("CACHE_REMOTE", "localhost"),
        ("CACHE_TRUST", "alice"),
        ("CACHE_WAIT", "-1"),
        ("COMPILE_TIMEOUT", "soon"),
        ("COMPILE_TIMEOUT", "0"),
    ],
)
def test_a_bad_variable_is_named(wavecast, name, value):
    assert name in wavecast("cache stats", env={f"WAVECAST_{name}": value}, status=2).stderr
