import subprocess

import pytest
from harness.server import ROOT


@pytest.fixture
def conda_packages():
    """Installs packages from conda-forge, each given as name=version, and gives the directory that holds them."""

    def install(*packages):
        prefix = ROOT / "build/slow" / "+".join(packages).replace("=", "-")
        if not (prefix / "installed").exists():
            command = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"]
            subprocess.run([*command, *packages], check=True)
            (prefix / "installed").touch()
        return prefix

    return install
