import os

import pytest
from harness.sdk import OFFLINE_ENVIRONMENT
from harness.server import Server

os.environ.update(OFFLINE_ENVIRONMENT)


@pytest.fixture
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
