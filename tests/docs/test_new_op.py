"""The walk through adding an op, in docs/architecture.md."""

import shutil
import sys

import pytest
from caches import ROOT
from code_blocks import blocks
from installations import cmake_build, run

BLOCKS = [
    (language, code)
    for _, language, code, _, _ in blocks(ROOT / "docs/architecture.md")
    if "l2norm" in code
]


def write_new_files(tree):
    """Each block's first line is a comment that holds its path."""
    files = {code.split()[1]: code for language, code in BLOCKS if language != "sh"}
    assert len(files) == 4
    for path, code in files.items():
        (tree / path).parent.mkdir(parents=True, exist_ok=True)
        (tree / path).write_text(code)
    return list(files)


def test_the_declaration_and_the_reference_compile(tmp_path):
    sources = [path for path in write_new_files(tmp_path) if path.endswith(".cpp")]
    batch = "".join(f'#include "{tmp_path / path}"\n' for path in sources)
    includes = [f"-I{ROOT / folder}" for folder in (".", "include", "kernels_src")]
    run("c++", "-std=c++20", "-fsyntax-only", *includes, "-x", "c++", "-", input=batch)


@pytest.mark.install
def test_the_four_files_are_all_that_an_op_needs(tmp_path, variables, cache):
    tree = tmp_path / "tree"
    shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns("build", ".git"))
    write_new_files(tree)
    cmake_build(tree, tree / "build", "-DCMAKE_BUILD_TYPE=None", "-DWAVECAST_BUILD_TESTS=OFF")
    (tree / "build/venv").symlink_to(sys.prefix)
    (commands,) = (code for language, code in BLOCKS if language == "sh")
    # The first command is the build, which would install packages.
    script = commands.split("\n", 1)[1]
    run("sh", "-e", "-c", script, cwd=tree, env=variables)
