"""What `convert` does to folders: their other files, interruptions, and several jobs."""

import json
import os
import resource
import shutil
import time

import pytest
from checkpoints import INDEX, MLP, files_of, normal, read_config, read_model, write_model


def test_a_snapshot_of_links_gives_a_folder_of_files(convert, tmp_path, llama):
    source = tmp_path / "a"
    for name in [
        "tokenizer.json",
        "templates/tools.jinja",
        "pytorch_model.bin",
        "original/a.pth",
        "original/params.json",
        ".cache/x",
    ]:
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(name)
    (tmp_path / "blobs").mkdir()
    for i, path in enumerate([path for path in source.iterdir() if path.is_file()]):
        path.rename(tmp_path / f"blobs/{i}")
        path.symlink_to(f"../blobs/{i}")
    before = files_of(source)
    report = convert("--to fp8")
    assert files_of(source) == before
    result = files_of(tmp_path / "b")
    shards = {name for name in before if name.endswith(".safetensors")}
    assert set(result) - shards == {"config.json", INDEX, "tokenizer.json", "templates/tools.jinja"}
    assert result["tokenizer.json"] == before["tokenizer.json"]
    assert not any(path.is_symlink() for path in (tmp_path / "b").rglob("*"))
    assert report["skipped_files"] == ["original/", "pytorch_model.bin"]


def test_a_config_as_python_and_windows_save_it_keeps_its_values(convert, tmp_path, llama):
    config = {
        "limit": [0.0, float("inf")],
        "low": -float("inf"),
        "text": 'NaN "Infinity" é',
        "eps": 1e-5,
    }
    text = json.dumps(config, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "a/config.json").write_text(text, encoding="utf-8-sig")
    convert("--to int8")
    result = read_config(tmp_path / "b")
    assert result.pop("quantization_config")["format"] == "int-quantized"
    assert result == config


def test_a_dry_run_gives_the_true_sizes_and_writes_nothing(wavecast, convert, tmp_path, llama):
    assert "model.layers.*.mlp.up_proj.weight" in wavecast("convert a b --to int4 --dry-run").stdout
    planned = convert("--to int4 --dry-run --max-shard-size 20KB")["shards"]
    assert not (tmp_path / "b").exists()
    convert("--to int4 --max-shard-size 20KB")
    sizes = {path.name: path.stat().st_size for path in (tmp_path / "b").glob("*.safetensors")}
    assert sizes == {each["name"]: each["bytes"] for each in planned}
    assert len(sizes) > 3
    assert read_model(tmp_path / "b")


def test_a_fault_in_the_last_shard_stops_it_before_the_first(refusal, tmp_path):
    write_model(tmp_path / "a", {"a.weight": normal(8, 64)}, {"z\x1b[2J.weight": normal(8, 40)})
    assert r"multiple of 32, which it is not for 'z\u001b[2J'" in refusal("--to mxfp4")


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("model-00003-of-00003.safetensors", "00003-of-00003"),
        (INDEX, f"no {INDEX}"),
        ("config.json", "no config.json"),
    ],
)
def test_a_source_that_is_not_whole_is_refused(refusal, tmp_path, llama, lost, message):
    (tmp_path / "a" / lost).unlink()
    assert message in refusal("--to fp8")


def test_nothing_that_exists_is_overwritten(wavecast, convert, tmp_path, llama):
    (tmp_path / "link").symlink_to("a")
    for destination in ("a", "link", "a/inside"):
        assert "is the source" in wavecast(f"convert a {destination} --to fp8", status=2).stderr
    other = shutil.copytree(tmp_path / "a", tmp_path / "other")
    assert "has files already" in wavecast("convert a other --to fp8", status=1).stderr
    assert files_of(other) == files_of(tmp_path / "a")
    convert("--to nvfp4 --shard 0/2")
    assert "other options" in wavecast("convert a b --to nvfp4 --search full", status=1).stderr
    os.utime(tmp_path / "a/model-00002-of-00003.safetensors", (0, 0))
    assert "has changed" in wavecast("convert a b --to nvfp4", status=1).stderr


@pytest.mark.parametrize("jobs", [["1/2", "2/2"], ["4/5", "0/5", "2/5", "3/5", "1/5"]])
def test_jobs_give_the_same_model_and_only_the_last_completes_it(convert, tmp_path, llama, jobs):
    whole = convert("--to nvfp4", destination="whole")
    for job in jobs:
        assert not (tmp_path / "b/config.json").exists()
        report = convert(f"--to nvfp4 --shard {job}")
        assert report["complete"] == (job == jobs[-1])
    assert files_of(tmp_path / "b") == files_of(tmp_path / "whole")
    assert report["tensors"] == whole["tensors"]


def test_jobs_may_run_at_once(start, convert, tmp_path, llama):
    convert("--to fp8", destination="whole")
    jobs = [start(f"convert a b --to fp8 --shard {i % 3}/3") for i in range(6)]
    assert [job.wait() for job in jobs] == [0] * 6
    assert files_of(tmp_path / "b") == files_of(tmp_path / "whole")


def test_a_killed_conversion_leaves_no_model_and_resumes(start, convert, tmp_path):
    flags = "--to nvfp4 --search full --jobs 1"
    write_model(
        tmp_path / "a",
        *({f"{MLP}.{i}.weight": normal(8 if i == 0 else 2048, 2048)} for i in range(4)),
    )
    whole = convert(flags, destination="whole")
    process = start(f"convert a b {flags}")
    while not list(tmp_path.glob("b/.wavecast-convert/*/*.json")):
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    process.wait()
    assert all(name.endswith(".safetensors") for name in files_of(tmp_path / "b"))
    first = tmp_path / "b/model-00001-of-00004.safetensors"
    written = first.stat().st_mtime_ns
    assert convert(flags)["tensors"] == whole["tensors"]
    assert files_of(tmp_path / "b") == files_of(tmp_path / "whole")
    assert first.stat().st_mtime_ns == written


def test_a_model_that_lost_a_shard_is_not_whole_until_it_is_mended(
    wavecast, convert, tmp_path, llama
):
    convert("--to fp8")
    whole = files_of(tmp_path / "b")
    os.truncate(tmp_path / "b/model-00003-of-00003.safetensors", 100)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    error = wavecast("convert a b --to fp8", status=1, preexec_fn=limit_file_size).stderr
    assert "File too large" in error
    assert not (tmp_path / "b/config.json").exists()
    convert("--to fp8")
    assert files_of(tmp_path / "b") == whole
