import uuid

import pytest
from harness.guarded import GuardedServer
from harness.queues import Queue
from harness.sdk import sqs_as


@pytest.fixture(scope="session")
def sqs(guarded):
    return sqs_as(guarded)


@pytest.fixture
def name():
    """A name that the grants of the sender, the receiver and the manager cover."""
    return f"ours-{uuid.uuid4().hex[:16]}"


@pytest.fixture
def own_guarded(tmp_path):
    with GuardedServer(tmp_path) as running:
        yield running


@pytest.fixture
def own_jobs(own_guarded):
    return Queue.create(sqs_as(own_guarded), "ours-jobs")
