import subprocess

from caches import ROOT


def test_missing_libraries_get_one_message_with_one_command(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("spdlog", "Boost", "CLI11")]
    command = ["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, *hidden]
    result = subprocess.run(command, text=True, capture_output=True)
    assert result.returncode != 0
    assert result.stderr.count("CMake Error") == 1
    assert "sudo apt install libspdlog-dev libboost-context-dev libcli11-dev\n" in result.stderr
