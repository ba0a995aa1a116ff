"""Runs a file of node:test cases from tests/clients/node against a server."""

import subprocess

from harness.oci_sdk import client_environment
from harness.server import ROOT


def run_node_tests(name, server, **variables):
    result = subprocess.run(
        ["node", "--test", name],
        cwd=ROOT / "tests/clients/node",
        env={**client_environment(server), **variables},
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert result.returncode == 0, result.stdout + result.stderr
