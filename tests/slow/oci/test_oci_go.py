import subprocess
from pathlib import Path

from harness.oci_sdk import client_environment


def test_the_oci_go_sdk(either_server, tmp_path):
    subprocess.run(["go", "test", "-c", "-o", tmp_path / "tour"], cwd=Path(__file__).parent / "go", check=True)
    result = subprocess.run([tmp_path / "tour"], env=client_environment(either_server), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
