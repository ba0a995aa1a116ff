"""Runs a file of node:test cases from tests/clients/node against a server."""

import os
import subprocess

from harness.server import ROOT


def run_node_tests(name, server):
    result = subprocess.run(
        ["node", "--test", name],
        cwd=ROOT / "tests/clients/node",
        env={**os.environ, "ENDPOINT": server.url},
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert result.returncode == 0, result.stdout + result.stderr
