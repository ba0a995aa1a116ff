import pytest
from harness.oci_sdk import Oci
from harness.queues import Queue


@pytest.fixture(scope="session")
def sdk(server):
    return Oci(server)


@pytest.fixture
def from_oci(sdk, sqs, name):
    """Creates a queue through OCI, and gives it as OCI and as SQS see it."""

    def create(**details):
        created = sdk.create_queue(display_name=name, **details)
        return created, Queue(sqs, sqs.get_queue_url(QueueName=name)["QueueUrl"])

    return create


@pytest.fixture
def from_sqs(sdk, sqs, name):
    """Creates a queue through SQS, and gives it as OCI and as SQS see it."""

    def create(suffix="", **attributes):
        if suffix.endswith(".fifo"):
            attributes |= {"FifoQueue": "true", "ContentBasedDeduplication": "true"}
        created = Queue.create(sqs, name + suffix, **attributes)
        return sdk.find_queue(name + suffix), created

    return create
