"""The benchmarks still run to their end. Their figures are not judged here."""

import subprocess
import sys

from harness.server import BINARY, ROOT


def output_of(benchmark, tmp_path, *flags):
    command = [sys.executable, ROOT / "bench" / benchmark, "--binary", BINARY, "--directory", tmp_path, *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_request_reply_leaves_no_channel(tmp_path):
    assert "| 1,600 | 0 |" in output_of("exchanges.py", tmp_path, "--exchanges", "1600")
