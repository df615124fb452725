"""Recording manifests, and warming from them."""

import json
import os

import pytest
from caches import KEY, ROOT, RUN, counts, entries

ITEMS = [
    {"op": "cast", "from": "f32", "to": ["f16", "bf16"], "saturate": False},
    {"op": "map", "expr": "min(X, 2)", "from": "f16"},
]
LINES = [json.dumps(item) for item in ITEMS]
PLAIN = "\n".join(LINES) + "\n"
WARM = "warm --manifest m.jsonl --target cpu --json"
BIG = {"op": "kernel", "entry": "k", "files": [{"name": "k.cu", "text": " " * 500_000}]}
NO_COMPILE = {"WAVECAST_NO_COMPILE": "1"}


def test_record_warm_ship_and_serve(wavecast, start, cast, cache, tmp_path):
    recording = {"WAVECAST_RECORD": "m.jsonl"}
    cast(kernels=2, env=recording)
    processes = [start(f"{RUN} --out {number}.npy", env=recording) for number in range(8)]
    processes += [start("run cast to=i8 --in x.npy --out z.npy", env=recording) for _ in range(8)]
    assert [process.wait() for process in processes] == [0] * 16
    lines = [json.loads(line) for line in (tmp_path / "m.jsonl").read_text().splitlines()]
    pairs = sorted((line["from"], line["to"]) for line in lines)
    assert pairs == [("f32", "f16"), ("f32", "i8"), ("f64", "f16")]

    for shard in [1, 2]:
        result = wavecast(f"{WARM} --shard {shard}/2 --cache-dir build{shard}")
        assert counts(result) == (3, 0, 0)
        wavecast(f"cache export {shard}.bundle --cache-dir build{shard}", env=KEY)
    wavecast("cache import 1.bundle 2.bundle --cache-dir shipped", env=KEY)

    serving = {"WAVECAST_CACHE_DIR": "unused", "WAVECAST_CACHE_PATH": "shipped"}
    assert cast(kernels=2, env=serving | {"WAVECAST_WORKER_DIR": "/none"}).stderr == ""
    assert counts(wavecast(WARM, env=serving | NO_COMPILE)) == (0, 6, 0)
    assert not (tmp_path / "unused").exists()


def test_warm_without_compiling_takes_any_entry_that_the_device_can_run(wavecast, cache, tmp_path):
    (tmp_path / "m.jsonl").write_text(LINES[1])
    assert counts(wavecast("warm --manifest m.jsonl --json", env=NO_COMPILE, status=1))[2] == 2
    wavecast("warm --manifest m.jsonl --target cpu:x86-64")
    assert counts(wavecast("warm --manifest m.jsonl --json", env=NO_COMPILE)) == (0, 2, 0)
    assert "lists no kernel" in wavecast("warm --manifest -", input="").stderr


def test_a_missing_read_only_folder_is_named(cast, cache):
    env = NO_COMPILE | {"WAVECAST_CACHE_PATH": "tpyo"}
    assert "tpyo" in cast(env=env, status=1).stderr.splitlines()[-1]


def test_run_records_fp8_as_it_was_given(wavecast, cast, tmp_path):
    wavecast("run cast to=fp8 --in x.npy --out y.npy", env={"WAVECAST_RECORD": "m.jsonl"})
    assert json.loads((tmp_path / "m.jsonl").read_text())["to"] == "fp8"


FORMS = {
    "byte order mark": ("\ufeff" + PLAIN).encode(),
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "blank lines": f"\n  \n{LINES[0]}\t\n\n# why\n// not\n{LINES[1]}".encode(),
    "array": json.dumps(ITEMS).encode(),
    "indented array": json.dumps(ITEMS, indent=2).encode(),
    "indented objects": "\n".join(json.dumps(item, indent=2) for item in ITEMS).encode(),
    "letter case": PLAIN.upper().replace("FALSE", "false").replace("MIN", "min").encode(),
    "comma list": PLAIN.replace('["f16", "bf16"]', '"bf16, f16"').encode(),
    "joined": ("\ufeff" + PLAIN).encode() * 2,
    "UTF-16": PLAIN.encode("utf-16"),
    "UTF-16 unmarked": PLAIN.encode("utf-16-le"),
    "UTF-16 big-endian": ("\ufeff" + PLAIN).encode("utf-16-be"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_manifest_in_any_encoding_or_layout_names_the_same_kernels(wavecast, tmp_path, form):
    wavecast("warm cast from=f32 to=f16,bf16 --target cpu")
    wavecast("warm map expr=min(X,2) from=f16 --target cpu")
    (tmp_path / "m.jsonl").write_bytes(FORMS[form])
    assert counts(wavecast(WARM, env=NO_COMPILE)) == (0, 6, 0)


def test_shards_partition_the_work_whatever_its_order(wavecast, cache, tmp_path):
    wavecast("warm --manifest - --target cpu", input=PLAIN)
    everything = entries(cache)
    for numbering in [range(4), range(1, 5)]:
        seen = []
        for shard in numbering:
            (tmp_path / "m.jsonl").write_text("\n".join(LINES[:: 1 if shard % 2 else -1]))
            for path in everything:
                os.utime(path, (0, 0))
            assert counts(wavecast(f"{WARM} --shard {shard}/4"))[1] in [1, 2]
            seen += [path for path in everything if path.stat().st_mtime > 0]
        assert sorted(seen) == everything


def test_a_users_kernel_is_found_from_the_manifests_folder(wavecast, cache, tmp_path):
    (tmp_path / "project/headers").mkdir(parents=True)
    (tmp_path / "project/headers/n.h").write_text("constexpr int kN = N;")
    (tmp_path / "project/k.cu").write_text("#include <n.h>\nWAVECAST_GLOBAL void k(T*) {}")
    item = {"op": "kernel", "file": "k.cu", "entry": "k", "T": ["f16", "f32"]}
    item |= {"include": "headers", "options": ["-DN=1"]}
    (tmp_path / "project/m.jsonl").write_text(json.dumps(item))
    wavecast("warm --manifest project/m.jsonl --target cpu")
    words = "warm kernel file=project/k.cu entry=k T=f16,f32 -I project/headers --option=-DN=1"
    assert counts(wavecast(f"{words} --target cpu --json")) == (0, 2, 0)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"op": "cast", "from": "f32", "to": "e4m3"}', "unknown format 'e4m3'"),
        ('{"op": "cast", "from": "f32", "to": f16}', "not JSON"),
        ('{"op": "kernel", "file": "gone.cu", "entry": "k"}', "gone.cu"),
        (json.dumps({"op": "map", "expr": "(" * 30_000}), "nested over 200"),
        (json.dumps({"op": "map", "expr": "x" * 70_000}), "65536 characters"),
        (
            json.dumps({"op": "quantize", "from": "all", "to": "all", "group": list(range(999))}),
            "100000 combinations",
        ),
        (json.dumps(BIG | {"N": ",".join(map(str, range(300_000)))}), "100000 combinations"),
        (json.dumps(BIG | {"M": list(range(300)), "N": list(range(300))}), "1 GiB of source"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_reported_before_any_work(wavecast, cache, tmp_path, line, message):
    (tmp_path / "m.jsonl").write_text(f"{LINES[0]}\n\n{line}\n{LINES[1]}\n")
    errors = wavecast(WARM, status=2).stderr
    assert "m.jsonl: line 3: " in errors
    assert message in errors
    assert not cache.exists()


def test_too_many_code_objects_are_refused_before_any_source_is_read(wavecast, tmp_path):
    # A repeated value counts once, so a line makes 10^5 objects, and ten lines just fit.
    item = {"op": "kernel", "file": "gone.cu", "entry": "k"}
    item |= {name: [*range(10), 0] for name in "ABCDE"}
    at_the_limit = f"{json.dumps(item)}\n" * 10
    (tmp_path / "m.jsonl").write_text(at_the_limit)
    assert "line 1: cannot read 'gone.cu'" in wavecast(WARM, status=2).stderr
    # Two casts, in two variants each.
    (tmp_path / "m.jsonl").write_text(at_the_limit + LINES[0])
    errors = wavecast(WARM, status=2).stderr
    assert "line 11: the lines so far make 1000004 code objects" in errors
    assert "the limit is 1000000" in errors


@pytest.mark.parametrize("words", ["--shard 3/2", "--shard 1", "--shard 0/0", "--variant strided"])
def test_a_bad_flag_is_named(wavecast, tmp_path, words):
    (tmp_path / "m.jsonl").write_text(PLAIN)
    assert words.split()[0] in wavecast(f"{WARM} {words}", status=2).stderr


def test_the_llm_manifest_suits_every_kind_of_target(wavecast, cache):
    words = "warm --target gfx90a,gfx942,gfx1100,sm_90,cpu --shard 1/200 --json --manifest"
    compiled, _, _ = counts(wavecast(words, ROOT / "manifests/llm-serving.jsonl"))
    assert compiled >= 5
