import os

import pytest
from harness.guarded import GuardedServer
from harness.sdk import OFFLINE_ENVIRONMENT
from harness.server import Server

os.environ.update(OFFLINE_ENVIRONMENT)


@pytest.fixture
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def guarded(tmp_path_factory):
    with GuardedServer(tmp_path_factory.mktemp("guarded")) as running:
        yield running


@pytest.fixture(params=["server", "guarded"])
def either_server(request):
    return request.getfixturevalue(request.param)
