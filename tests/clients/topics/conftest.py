import harness.server
import pytest
from harness.admin import Admin
from harness.commands import Sluice
from harness.listener import ALLOW_LOOPBACK
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.topics import Topic, sns_client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A shared server that may call the tests' listeners."""
    with harness.server.Server(tmp_path_factory.mktemp("topics"), *ALLOW_LOOPBACK) as running:
        yield running


@pytest.fixture(scope="session")
def sqs(server):
    return sqs_client(server.url)


@pytest.fixture(scope="session")
def sns(server):
    return sns_client(server.url)


@pytest.fixture
def topic(sns, name):
    return Topic.create(sns, name)


@pytest.fixture
def dead(sqs, name):
    return Queue.create(sqs, f"{name}-dead")


@pytest.fixture
def admin(server):
    return Admin(server)


@pytest.fixture
def sluice(server):
    return Sluice(server)
