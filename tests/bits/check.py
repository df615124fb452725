"""Checks that a build gives the released bits, and shows where two builds differ.

    export PYTHONPATH=build/python
    python tests/bits/check.py                          # the wide sample
    python tests/bits/check.py rmsnorm scheme=token     # the specs that contain all these words
    python tests/bits/check.py softmax --warp 64 --size small
    python tests/bits/check.py --device cuda            # through PyTorch

To find the elements that differ, save one build's results and run the other against them:

    PYTHONPATH=RELEASE/python python tests/bits/check.py 'silu_mul from=f16' --save /tmp/old
    python tests/bits/check.py 'silu_mul from=f16' --against /tmp/old

The sample is the specs of specs.py, each run on the cases of cases.py. After a change to it,
regenerate its digests with the released build, never a later one:

    PYTHONPATH=RELEASE/python python tests/bits/check.py --write
"""

import argparse
import hashlib
import pickle
import sys
import time
from pathlib import Path

import digests
import specs
from calls import run_case
from cases import SIZES, cases_of
from devices import NumPyDevice, TorchDevice, UnsupportedError
from differences import describe_difference

import wavecast

GOLDEN = digests.GOLDEN / "sample.txt"


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("words", nargs="*", help="an op, or text that a spec has to contain")
    add("--quick", action="store_true", help="only the specs that './dev test' checks")
    add("--every", type=int, default=1, metavar="N", help="only every Nth spec")
    add("--size", choices=SIZES, help="only the cases of this size")
    add("--warp", type=int, choices=[32, 64], help="run the GPU form on the CPU")
    add("--cpu-isa", help="such as x86-64-v3")
    add("--device", help="a device of PyTorch, such as cuda")
    add("-v", "--verbose", action="store_true", help="name each spec before it runs")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--list", action="store_true", help="print the specs, and run nothing")
    mode("--write", action="store_true", help=f"update {GOLDEN.name}")
    mode("--save", type=Path, metavar="DIR", help="save every result: up to 60 MB for a spec")
    mode("--against", type=Path, metavar="DIR", help="compare with saved results")
    options = parser.parse_args()
    if options.write and options.size:
        parser.error("--write needs every size")
    return options


def select(options):
    ops = {spec.split()[0] for spec in specs.wide()}

    def matches(spec, word):
        return spec.split()[0] == word if word in ops else word in spec

    chosen = specs.QUICK if options.quick else specs.wide()
    chosen = [spec for spec in chosen if all(matches(spec, word) for word in options.words)]
    return chosen[:: options.every]


def saved_path(folder, spec, size):
    return folder / f"{hashlib.sha256(spec.encode()).hexdigest()[:16]}-{size}.pickle"


def check(spec, size, device, options, golden):
    """Does what the options ask for, and returns a line for each difference."""
    if options.save or options.against:
        results = {case: run_case(spec, case, device) for case in cases_of(spec, size)}
        path = saved_path(options.save or options.against, spec, size)
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(results))
            return []
        saved = pickle.loads(path.read_bytes())
        lines = [describe_difference(spec, case, saved[case], results[case]) for case in results]
        return [line for line in lines if line]
    digest = digests.of_cases(spec, size, device)
    if options.write:
        golden.setdefault(spec, [""] * len(SIZES))[SIZES.index(size)] = digest
    return [] if digest == golden[spec][SIZES.index(size)] else [f"the {size} cases"]


def main():
    options = parse_options()
    chosen = select(options)
    if not chosen:
        sys.exit("no spec matches: --list with no words prints them all")
    if options.list:
        print(*chosen, sep="\n")
        return 0
    wavecast.configure(warp_size=options.warp, cpu_isa=options.cpu_isa)
    device = TorchDevice(options.device) if options.device else NumPyDevice()
    golden = digests.read(GOLDEN)
    print(f"{len(chosen)} specs, with {Path(wavecast.__file__).parent}", flush=True)
    start, failed, skipped = time.monotonic(), 0, 0
    for spec in chosen:
        if options.verbose:
            print(spec, flush=True)
        lines = []
        try:
            for size in [options.size] if options.size else SIZES:
                lines += check(spec, size, device, options, golden)
        except UnsupportedError:
            skipped += 1
        except wavecast.Error as error:
            lines.append(f"{type(error).__name__}: {error}")
        if lines:
            failed += 1
            print(f"FAILED {spec}", *lines, sep="\n  ", flush=True)
    if options.write:
        complete = [spec for spec in specs.wide() if all(golden.get(spec, [""]))]
        digests.write(GOLDEN, {spec: golden[spec] for spec in complete})
    print(f"{failed} failed and {skipped} were skipped, in {time.monotonic() - start:.0f} s")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
