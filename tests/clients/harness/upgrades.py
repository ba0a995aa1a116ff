"""The last release beside today's binary, for tests/upgrade."""

import os

from harness.formats import NEWEST_LEVEL, database_level
from harness.server import BINARY, run_sluice

OLD = os.environ.get("SLUICE_TEST_RELEASE_BINARY")  # scripts/test-upgrade sets it.
NEW = BINARY
OLD_LEVEL = 1
RAISED = f"from format level {OLD_LEVEL} to {NEWEST_LEVEL}"


def upgrade(store):
    assert f"Upgraded the cluster {RAISED}" in run_sluice("cluster", "upgrade", "--store", store).stdout
    assert database_level(store) == NEWEST_LEVEL
