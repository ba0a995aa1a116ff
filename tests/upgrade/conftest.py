import os

import pytest
from harness.guarded import master_key_line
from harness.sdk import OFFLINE_ENVIRONMENT
from harness.upgrades import OLD

os.environ.update(OFFLINE_ENVIRONMENT)


@pytest.fixture(scope="session", autouse=True)
def last_release():
    if not OLD:
        pytest.exit("These tests need the last release's binary: run scripts/test-upgrade", 1)


@pytest.fixture(params=["plain", "encrypted"])
def key_flags(request, tmp_path):
    """Runs a test without encryption at rest, and with it."""
    if request.param == "plain":
        return []
    (tmp_path / "master.keys").write_text(master_key_line())
    return ["--master-key-file", str(tmp_path / "master.keys")]
