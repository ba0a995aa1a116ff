import pytest
from harness.queues import Queue
from harness.topics import Topic, sns_client


@pytest.fixture(scope="session")
def sns(server):
    """It leaves all checks to the server."""
    return sns_client(server.url, parameter_validation=False)


@pytest.fixture
def topic(sns, name):
    return Topic.create(sns, name)


@pytest.fixture
def fifo_topic(sns, name):
    return Topic.create(sns, f"{name}.fifo")


@pytest.fixture
def create(sqs, name):
    """Creates one of a test's several queues. It is FIFO if `suffix` ends in .fifo."""

    def create(suffix, **attributes):
        return Queue.create(
            sqs, name + suffix, **({"FifoQueue": True} if suffix.endswith(".fifo") else {}) | attributes
        )

    return create
