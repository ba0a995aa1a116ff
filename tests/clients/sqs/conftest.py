import pytest
from harness.queues import Queue
from harness.sdk import sqs_client


@pytest.fixture(scope="session", params=["json", "query"])
def protocol(request):
    return request.param


@pytest.fixture(scope="session")
def sqs(server, protocol):
    """Each test here that takes a client or a queue runs over both protocols."""
    return sqs_client(server.url, protocol)


@pytest.fixture
def create(sqs, name):
    """Creates one of a test's several queues. It is FIFO, with content-based ids, if `suffix` ends in .fifo."""

    def create(suffix, **attributes):
        fifo = {"FifoQueue": True, "ContentBasedDeduplication": True} if suffix.endswith(".fifo") else {}
        return Queue.create(sqs, name + suffix, **fifo | attributes)

    return create
