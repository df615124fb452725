"""Many processes, sudden deaths, damage, and file systems that fail."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from itertools import count

import pytest
from caches import WARM, Workers, counts, entries, wait_until, warnings


@pytest.fixture
def fault(build, cache):
    return lambda name: {
        "LD_PRELOAD": str(build / "tests/libfaults.so"),
        "FAULT": name,
        "FAULT_FOLDER": str(cache),
    }


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_sixteen_processes_compile_once(start, cache, workers):
    processes = [start(WARM, env=workers.env) for _ in range(16)]
    wait_until(lambda: workers.starts() > 0)
    time.sleep(0.3)
    workers.release()
    results = sorted(counts(process.communicate()[0]) for process in processes)
    assert results == [(0, 1, 0)] * 15 + [(1, 0, 0)]
    assert workers.starts() == 1


def test_a_lock_dies_with_its_holder(start, cache, workers):
    holder = start(WARM, env=workers.env)
    wait_until(lambda: workers.starts() == 1)
    waiter = start(WARM, env={"WAVECAST_CACHE_WAIT": "3600"})
    with pytest.raises(subprocess.TimeoutExpired):
        waiter.wait(0.5)
    holder.kill()
    assert counts(waiter.communicate(timeout=30)[0]) == (1, 0, 0)


def test_the_wait_for_a_stopped_lock_holder_times_out(start, cast, cache, workers):
    holder = start(WARM, env=workers.env)
    wait_until(lambda: workers.starts() == 1)
    holder.send_signal(signal.SIGSTOP)
    [warning] = warnings(cast(env={"WAVECAST_CACHE_WAIT": "0.2"}))
    assert "not finished it in 0.2 s" in warning
    workers.release()
    holder.send_signal(signal.SIGCONT)
    assert counts(holder.communicate()[0]) == (1, 0, 0)
    assert len(entries(cache)) == 1


def test_without_locks_work_is_repeated_but_right(start, cast, cache, workers, fault):
    processes = [start(WARM, env=workers.env | fault("nolocks")) for _ in range(3)]
    wait_until(lambda: workers.starts() == 3)
    workers.release()
    assert [counts(process.communicate()[0]) for process in processes] == [(1, 0, 0)] * 3
    assert cast(env={"WAVECAST_NO_COMPILE": "1"}).stderr == ""


def test_a_kill_at_each_change_to_the_disk_leaves_no_trace(start, cast, cache, fault):
    left_a_temporary_file = 0
    for step in count(1):
        shutil.rmtree(cache, ignore_errors=True)
        if start(WARM, env=fault(f"kill{step}")).wait() == 0:
            break
        left_a_temporary_file += any(cache.glob("*.tmp"))
        assert cast().stderr == ""
        assert files_in(cache) == [".wavecast-ledger", entries(cache)[0].name]
    assert left_a_temporary_file == 2, "in the middle of the write, and before the rename"


def test_kills_at_random_moments_leave_no_wrong_kernel(wavecast, start, cast, cache, tmp_path):
    (tmp_path / "tmp").mkdir()
    env = {"TMPDIR": str(tmp_path / "tmp")}
    words = "warm cast from=f32 to=f16,bf16 round=all --variant contiguous --target cpu --json"
    moments = random.Random(5)
    for _ in range(6):
        stored = len(entries(cache))
        processes = [start(words, env=env) for _ in range(2)]
        wait_until(lambda stored=stored: len(entries(cache)) >= min(stored + 1, 14))
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(moments.uniform(0, 0.05))
            process.kill()
            process.wait()
        wavecast("cache verify")
    wavecast(words)
    wavecast("cache prune")
    assert len(files_in(cache)) == 14 + 1
    cast(env={"WAVECAST_NO_COMPILE": "1"})


def test_a_folder_that_a_killed_worker_left_is_removed_later(cast, cache, tmp_path):
    old, recent, foreign = (
        tmp_path / "tmp" / name
        for name in ["wavecast-scratch-aaaaaa", "wavecast-scratch-bbbbbb", "wavecast-mine"]
    )
    for folder in [old, recent, foreign]:
        (folder / "inner").mkdir(parents=True)
    for folder in [old, foreign]:
        os.utime(folder, (0, 0))
    cast(env={"TMPDIR": str(tmp_path / "tmp")})
    assert sorted((tmp_path / "tmp").iterdir()) == [foreign, recent]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: data[:999] + bytes([data[999] ^ 4]) + data[1000:],
        lambda data: data[:8] + b"\2" + data[9:],
    ],
    ids=["empty", "truncated", "flipped", "newer"],
)
def test_a_bad_entry_is_replaced_and_never_loaded(wavecast, cast, cache, tmp_path, damage):
    wavecast(WARM)
    [entry] = entries(cache)
    good = entry.read_bytes()
    entry.write_bytes(damage(good))
    mounted = {"WAVECAST_CACHE_PATH": str(cache), "WAVECAST_CACHE_DIR": str(tmp_path / "own")}
    assert entry.name in cast(env=mounted | {"WAVECAST_NO_COMPILE": "1"}, status=1).stderr
    assert entry.read_bytes() == damage(good)
    assert cast().stderr == ""
    assert entry.read_bytes() == good


@pytest.mark.parametrize(("name", "cause"), [("full", "No space"), ("readonly", "Read-only")])
def test_a_full_or_read_only_disk_costs_one_warning(wavecast, cast, cache, fault, name, cause):
    [warning] = warnings(cast(kernels=2, env=fault(name)))
    assert cause in warning
    assert set(files_in(cache)) <= {".wavecast-ledger"}
    assert cause in wavecast(WARM, env=fault(name), status=1).stderr


def test_a_line_that_does_not_fit_the_disk_is_not_left_half_written(cast, cache, fault):
    cast()
    record = cache / "record.jsonl"
    [warning] = warnings(cast(env=fault("full") | {"WAVECAST_RECORD": str(record)}))
    assert "not being recorded" in warning
    assert record.read_text() == ""


@pytest.mark.parametrize("home", ["", "/dev/null/home", "/proc/self"])
def test_a_missing_home_costs_one_warning(cast, home):
    env = {"WAVECAST_CACHE_DIR": "", "XDG_CACHE_HOME": "", "HOME": home}
    [warning] = warnings(cast(kernels=2, env=env))
    assert "set WAVECAST_CACHE_DIR" in warning


@pytest.mark.parametrize("folder", ["/no/such/folder", "/dev/null", "/proc"])
def test_an_unusable_tmpdir_costs_one_warning(cast, cache, folder):
    [warning] = warnings(cast(kernels=2, env={"TMPDIR": folder}))
    assert folder in warning


def test_the_cache_may_be_deleted_again_and_again(start, cache):
    process = start("verify cast from=f32 to=f16,bf16,e5m2 --target cpu")
    while process.poll() is None:
        shutil.rmtree(cache, ignore_errors=True)
        time.sleep(0.01)
    assert "6 passed, 0 failed" in process.communicate()[0]


def test_a_compile_that_hangs_is_stopped(wavecast, cache, tmp_path):
    env = Workers(tmp_path / "held").env | {"WAVECAST_COMPILE_TIMEOUT": "0.2"}
    assert "no answer in 0.2 s" in wavecast(WARM, env=env, status=1).stderr
