import uuid

import pytest
from harness.guarded import GuardedServer, tenanted_server
from harness.queues import Queue
from harness.sdk import sqs_as


@pytest.fixture(scope="session")
def sqs(guarded):
    return sqs_as(guarded)


@pytest.fixture(scope="session")
def tenanted(tmp_path_factory):
    """A shared server that has TENANT_KEYS too."""
    with tenanted_server(tmp_path_factory.mktemp("tenanted")) as running:
        yield running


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
