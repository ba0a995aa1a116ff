import subprocess
from pathlib import Path

from harness.oci_sdk import client_environment


def test_the_oci_go_sdk(server):
    command = ["go", "test", "-count=1", "."]
    module = Path(__file__).parent / "go"
    result = subprocess.run(command, cwd=module, env=client_environment(server), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
