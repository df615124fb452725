"""`verify` goes on past each kind of failure."""

import re
import subprocess
from pathlib import Path

import pytest

# Wraps the stand-in CUDA driver. A launch faults if it can remove the file `fault`, or
# if the file `always` exists. With the file `exclusive`, only one process gets the device.
FAULTY_DRIVER = """
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static int has_sticky_fault;

int cuLaunchKernel(void) {
  if (unlink("fault") != 0 && access("always", F_OK) != 0) return 0;
  const char* kind = getenv("FAULT");
  if (strcmp(kind, "crash") == 0) raise(SIGKILL);
  if (strcmp(kind, "hang") == 0) pause();
  has_sticky_fault = strcmp(kind, "error") != 0;
  if (strcmp(kind, "lost") == 0) creat("lost", 0600);
  return 700;
}

int cuStreamSynchronize(void) {
  static int lock;
  if (lock == 0) lock = open("exclusive", O_RDONLY | O_CLOEXEC);
  if (lock > 0 && flock(lock, LOCK_EX | LOCK_NB) != 0) return 46;
  return has_sticky_fault || access("lost", F_OK) == 0 ? 700 : 0;
}
"""
# Six checks, all wrong on a driver that computes nothing.
CASTS = "verify cast to=f16,bf16,e5m2"


@pytest.fixture
def verify_with_fault(wavecast, standin, tmp_path):
    driver = tmp_path / "libfaulty.so"
    wrapped = Path(standin("cuda"))
    link = ["-x", "none", "-Wl,--no-as-needed", wrapped, f"-Wl,-rpath,{wrapped.parent}"]
    command = ["cc", "-shared", "-fPIC", "-o", driver, "-x", "c", "-", *link]
    subprocess.run(command, input=FAULTY_DRIVER, text=True, check=True)

    def run(flags, file, kind="error"):
        (tmp_path / file).touch()
        env = {"WAVECAST_CUDA_DRIVER": str(driver), "FAULT": kind}
        return wavecast(f"{CASTS} {flags}", status=1, env=env).stdout

    return run


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("error", "values, cuLaunchKernel failed"),
        ("sticky", "values, a sticky device fault: cuLaunchKernel failed"),
        ("crash", "values, its process died of signal 9"),
        ("hang", "values, no result in 5 s"),
    ],
)
def test_a_fault_fails_one_check_and_the_rest_still_run(verify_with_fault, kind, cause):
    lines = verify_with_fault("--jobs 1 --timeout 5", "fault", kind).splitlines()
    assert cause in lines[1]
    assert all(re.match(r"FAIL .* wrong; ", line) for line in lines[2:7])
    assert lines[-1] == "0 passed, 6 failed"


def test_an_op_that_keeps_faulting_is_given_up(verify_with_fault):
    report = verify_with_fault("--jobs 1", "always", "sticky")
    assert report.count("a sticky device fault") == 4
    assert report.endswith("2 of cast, after 4 faults in a row\n0 passed, 4 failed, 2 not run\n")


def test_a_device_that_stays_broken_is_reported_once(verify_with_fault):
    report = verify_with_fault("--jobs 1", "fault", "lost")
    assert report.count("not run: 5, since a new process cannot use the device") == 1
    assert report.endswith("0 passed, 1 failed, 5 not run\n")


def test_a_device_that_takes_one_process_gets_every_check(verify_with_fault):
    report = verify_with_fault("--jobs 3", "exclusive")
    assert report.count(" wrong; ") == 6


def test_a_kernel_that_does_not_compile_fails_alone(wavecast, cache, workers):
    workers.release()
    wavecast("warm cast from=f32 to=bf16", env=workers.env)
    (workers.folder / "real").unlink()
    report = wavecast("verify cast to=f16,bf16", status=1, env=workers.env).stdout
    assert len(re.findall(r"^ok .* to=bf16", report, re.M)) == 2
    assert len(re.findall(r"^FAIL .* to=f16 .*compiling", report, re.M)) == 2
    assert len(re.findall(r"^failed: cast from=f32 to=f16", report, re.M)) == 2
    assert report.endswith("2 passed, 2 failed\n")


def test_a_missing_compiler_is_one_error(wavecast, cache, standin):
    env = {"WAVECAST_CUDA_DRIVER": standin("cuda"), "WAVECAST_NVRTC": "/none"}
    result = wavecast("verify", status=1, env=env)
    assert (result.stdout, result.stderr.count("cannot compile for sm_80")) == ("", 1)


def test_a_compiler_that_always_dies_is_one_error(wavecast, cache, workers):
    workers.release()
    (workers.folder / "real").unlink()
    result = wavecast(CASTS, status=1, env=workers.env)
    assert (result.stdout, result.stderr.count("its worker exited")) == ("", 1)


def test_the_summary_of_many_failures_is_short(wavecast, standin):
    env = {"WAVECAST_HIP_RUNTIME": standin("hip6")}
    summary = wavecast("verify cast from=f32", status=1, env=env).stdout.split("\n\n")[-1]
    assert re.fullmatch(r"failed: cast .*, and 17 more of cast\n0 passed, 18 failed\n", summary)


def test_parallel_checks_give_the_same_lines(wavecast):
    one, many = (wavecast(CASTS, "--jobs", jobs).stdout.splitlines() for jobs in "14")
    assert sorted(one) == sorted(many)
    assert many[-1] == "6 passed, 0 failed"


def test_the_timeout_does_not_count_a_process_starting(wavecast):
    result = wavecast("verify math fn=exp from=f16 --jobs 1 --timeout 0.001", status=1)
    assert "no result in 0.001 s" in result.stdout
    assert "cannot use the device" not in result.stdout + result.stderr
    assert "not a number" in wavecast("verify --timeout nan", status=2).stderr
