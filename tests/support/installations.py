"""Helpers for the tests that install wavecast and build programs against it."""

import os
import subprocess

from caches import ROOT

# What examples/cast.c prints.
CAST_C = "1d 39 ce 7e\n"


def run(*command, env=None, **options):
    result = subprocess.run(command, env=env, text=True, capture_output=True, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


def cmake_build(source, out, *options):
    run("cmake", "-GNinja", "-S", source, "-B", out, *options)
    run("cmake", "--build", out, "-j", str(os.cpu_count()))


def cast_with_pkg_config(prefix, out, variables):
    """Builds and runs the C example."""
    (package,) = prefix.rglob("wavecast.pc")
    env = variables | {"PKG_CONFIG_PATH": str(package.parent)}
    flags = run("pkg-config", "--cflags", "--libs", "wavecast", env=env).split()
    run("cc", "-std=c99", ROOT / "examples/cast.c", "-o", out, *flags)
    return run(out, env=variables | {"LD_LIBRARY_PATH": str(package.parent.parent)})
