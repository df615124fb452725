"""Whose cache files are loaded. The tests that switch users run only as root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from caches import WARM, counts, entries, warnings

NO_COMPILE = {"WAVECAST_NO_COMPILE": "1"}
ALICE, BOB = 54321, 54322
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")


@pytest.fixture
def public(build):
    """A folder that every user can enter, with a copy of the CLI and its worker."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        for part in ["bin/wavecast", "libexec/wavecast/wavecast-clang-worker"]:
            (folder / part).parent.mkdir(parents=True)
            shutil.copy(build / part, folder / part)
        yield folder


def run_as(user, public, words=WARM, **variables):
    """Runs the CLI as `user`, who has no HOME and no entry in the password file."""
    env = {f"WAVECAST_{name.upper()}": str(value) for name, value in variables.items()}
    command = [public / "bin/wavecast", *words.split()]
    identity = {"user": user, "group": user, "extra_groups": []}
    return subprocess.run(command, env=env, cwd="/", capture_output=True, text=True, **identity)


@pytest.mark.parametrize("loosened", ["file", "folder"])
def test_what_anyone_could_have_written_is_loaded_only_on_request(cast, cache, loosened):
    cast()
    [entry] = entries(cache)
    (entry if loosened == "file" else entry.parent).chmod(0o757)
    refusal = cast(env=NO_COMPILE, status=1).stderr.splitlines()[-1]
    assert "anyone can write" in refusal
    assert "WAVECAST_CACHE_TRUST" in refusal
    assert cast(env=NO_COMPILE | {"WAVECAST_CACHE_TRUST": "all"}).stderr == ""
    assert len(warnings(cast())) == 1


def test_a_lax_umask_does_not_spoil_the_cache(cast, cache):
    cast(umask=0)
    assert cast(env=NO_COMPILE).stderr == ""


def test_a_cache_that_is_copied_into_an_open_folder_hits(cast, cache, tmp_path):
    cast()
    moved = shutil.copytree(cache, tmp_path / "empty dir")
    moved.chmod(0o777)
    assert cast(env=NO_COMPILE | {"WAVECAST_CACHE_DIR": str(moved)}).stderr == ""


@needs_root
def test_a_group_that_can_write_is_not_trusted(cast, cache):
    cast()
    entries(cache)[0].chmod(0o664)
    assert "group 0 can write" in cast(env=NO_COMPILE, status=1).stderr


@needs_root
def test_roots_cache_serves_a_user_with_no_name_and_no_home(public):
    assert counts(run_as(0, public, cache_dir=public / "cache")) == (1, 0, 0)
    shutil.rmtree(public / "libexec")
    for variable in ["cache_path", "cache_dir"]:
        result = run_as(ALICE, public, **{variable: public / "cache"})
        assert counts(result) == (0, 1, 0)
        assert warnings(result) == []


@needs_root
def test_in_an_open_folder_each_user_has_a_private_one(public):
    shared = public / "shared"
    shared.mkdir()
    shared.chmod(0o777)
    assert counts(run_as(ALICE, public, cache_dir=shared)) == (1, 0, 0)
    own = (shared / f"user-{ALICE}").stat()
    assert (own.st_uid, own.st_mode & 0o777) == (ALICE, 0o700)
    assert counts(run_as(ALICE, public, cache_dir=shared)) == (0, 1, 0)
    assert counts(run_as(BOB, public, cache_dir=shared)) == (1, 0, 0)
    assert "removed 1 entry" in run_as(BOB, public, "cache clear", cache_dir=shared).stdout
    assert len(entries(shared)) == 1
    # As an init container would.
    assert counts(run_as(0, public, cache_dir=shared)) == (1, 0, 0)
    assert counts(run_as(BOB, public, cache_dir=shared)) == (0, 1, 0)


@needs_root
def test_a_private_folder_that_another_user_made_is_not_used(public):
    shared = public / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    squatted = shared / f"user-{BOB}"
    run_as(ALICE, public, cache_dir=squatted)
    squatted.chmod(0o777)
    before = sorted(squatted.rglob("*"))
    result = run_as(BOB, public, cache_dir=shared)
    assert counts(result) == (0, 0, 1)
    assert f"belongs to user {ALICE}" in result.stderr
    assert sorted(squatted.rglob("*")) == before


@needs_root
def test_another_users_cache_hits_once_copied_or_trusted(public):
    theirs = public / "theirs"
    theirs.mkdir()
    os.chown(theirs, ALICE, ALICE)
    run_as(ALICE, public, cache_dir=theirs)
    for user in [BOB, 0]:
        refused = run_as(user, public, cache_path=theirs, no_compile=1)
        assert f"belongs to user {ALICE}" in refused.stderr
        assert counts(refused) == (0, 0, 1)
    assert counts(run_as(BOB, public, cache_path=theirs, cache_trust=ALICE)) == (0, 1, 0)
    copy = shutil.copytree(theirs, public / "copy")
    for path in [copy, *copy.rglob("*")]:
        os.chown(path, BOB, BOB)
    assert counts(run_as(BOB, public, cache_dir=copy)) == (0, 1, 0)
