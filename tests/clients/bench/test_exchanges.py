"""A short run of the request-reply benchmark. Its figures for memory are not judged here."""

import subprocess
import sys

from harness.server import BINARY, ROOT


def test_exchanges_leave_no_channel(tmp_path):
    flags = ["--binary", BINARY, "--directory", tmp_path, "--exchanges", "1600"]
    result = subprocess.run([sys.executable, ROOT / "bench/exchanges.py", *flags], capture_output=True, text=True)
    assert "| 1,600 | 0 |" in result.stdout, result.stderr
