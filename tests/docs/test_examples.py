import os
import sys
from pathlib import Path
from unittest import mock

import pytest
from caches import ROOT
from code_blocks import PageError, examples_of
from pages import each_page
from sessions import Session

import wavecast


@pytest.fixture
def run_page(tmp_path, build, variables, monkeypatch):
    """Runs a page in a folder that looks like the checkout, with `wavecast` on the PATH."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("build", "examples", "manifests"):
        (folder / name).symlink_to(ROOT / name)
    monkeypatch.chdir(folder)
    environment = variables | {
        "HOME": str(folder),
        "PATH": f"{build}/bin:{Path(sys.executable).parent}:{variables['PATH']}",
        "PYTHONPATH": str(build / "python"),
    }

    def run(page):
        found = examples_of(page)
        for name, text in found.files.items():
            (folder / name).write_text(text)
        session = Session(folder)
        with mock.patch.dict(os.environ, environment, clear=True):
            # Python examples run in this process, so that PyTorch is imported only once.
            wavecast.configure()
            for example in found.examples:
                session.run(example)

    return run


@each_page
def test_the_examples_run_and_print_what_the_page_shows(page, run_page):
    has_provider = (ROOT / "build/lib/libwavecast_onnxruntime.so").exists()
    is_required = "WAVECAST_TEST_REQUIRE_ALL" in os.environ
    if page.name == "onnxruntime.md" and not has_provider and not is_required:
        pytest.skip("the provider was not built")
    run_page(page)


RUNS = "```sh\ntrue\n```\n"
PROGRAM = '```c\n#include <stdio.h>\nint main(void) {\n  puts("a");\n}\n```\n'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("```sh\nfalse\ntrue\n```\n", "exit status 1"),
        ("```console\n$ echo a\na\n$ echo b\nc\n```\n", "printed\nb"),
        ("<!-- example: fails -->\n```console\n$ true\n```\n", "exit status 0"),
        ("```pycon\n>>> 1 + 1\n3\n```\n", "Got:\n    2"),
        ("```pycon\n1 + 1\n```\n", "no prompt"),
        (
            PROGRAM + '```c\nputs("b");\n```\n<!-- example: output -->\n```text\na\nc\n```\n',
            "printed\na\nb",
        ),
    ],
)
def test_a_wrong_example_fails(text, complaint, tmp_path, run_page):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError) as failure:
        run_page(tmp_path / "page.md")
    assert " ".join(complaint.split()) in " ".join(str(failure.value).split())


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("<!-- example: skip, needs a GPU -->\n" + RUNS, "no example that runs"),
        (RUNS + "```json\n{}\n```\n", "page.md:4: this block cannot be run"),
        (RUNS + "\n    indented\n", "cannot be run"),
        (RUNS + "<!-- example: skip -->\n" + RUNS, "misspelt"),
        ("<!-- example: skip, needs a GPU -->\n\nText.\n\n" + RUNS, "no code block follows"),
        (RUNS + "```cpp\nf();\n```\n", "no program"),
        (RUNS + "<!-- example: file k.cu -->\n```cpp\n```\n", "uses the file k.cu"),
    ],
)
def test_no_block_goes_unchecked_without_a_marker(text, complaint, tmp_path):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(PageError, match=complaint):
        examples_of(tmp_path / "page.md")
