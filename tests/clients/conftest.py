import functools
import os
import uuid

import harness.server
import pytest
from harness.admin import Admin
from harness.cluster import Cluster
from harness.guarded import GuardedServer, write_certificate
from harness.listener import ALLOW_LOOPBACK, Listener
from harness.queues import Queue
from harness.sdk import OFFLINE_ENVIRONMENT, sqs_client
from harness.topics import Topic, sns_client

os.environ.update(OFFLINE_ENVIRONMENT)

# Every server that a test then starts is three nodes behind a balancer.
if os.environ.get("SLUICE_TEST_CLUSTER"):
    harness.server.Server = Cluster
Server = harness.server.Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A durable server that tests share, each on queues of its own."""
    with Server(tmp_path_factory.mktemp("shared"), "--stomp-listen", "127.0.0.1:0") as running:
        yield running


@pytest.fixture(scope="session")
def guarded(tmp_path_factory):
    """The same with keys, TLS and encryption."""
    with GuardedServer(tmp_path_factory.mktemp("guarded")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """A server for one test to restart, or to list everything in."""
    with Server(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def sqs(server):
    return sqs_client(server.url)


@pytest.fixture
def name():
    """A queue name that nothing else uses."""
    return f"q-{uuid.uuid4().hex[:16]}"


@pytest.fixture
def queue(sqs, name):
    """The URL of a new standard queue."""
    return sqs.create_queue(QueueName=name)["QueueUrl"]


@pytest.fixture
def make_queue(sqs, name):
    """Creates the queue called `name`, with attributes given as keywords."""
    return functools.partial(Queue.create, sqs, name)


@pytest.fixture
def jobs(make_queue):
    """A new standard queue, with its client."""
    return make_queue()


@pytest.fixture
def listener():
    """An HTTP endpoint for a topic to deliver to."""
    with Listener() as running:
        yield running


@pytest.fixture(scope="session")
def trusted(tmp_path_factory):
    """The directory of a certificate that `calling` trusts."""
    directory = tmp_path_factory.mktemp("trusted")
    write_certificate(directory)
    return directory


@pytest.fixture(scope="session")
def calling(tmp_path_factory, trusted):
    """A shared server that may call 127.0.0.1."""
    flags = *ALLOW_LOOPBACK, "--endpoint-ca-file", str(trusted / "cert.pem")
    with Server(tmp_path_factory.mktemp("calling"), *flags) as running:
        yield running


@pytest.fixture(scope="session")
def calling_sns(calling):
    return sns_client(calling.url)


@pytest.fixture
def calling_admin(calling):
    return Admin(calling)


@pytest.fixture
def hooks(calling_sns, listener, name):
    """A new topic on `calling`. It goes before the listener does, so that no retry finds the port in other hands."""
    topic = Topic.create(calling_sns, name)
    yield topic
    listener.released.set()
    topic.delete()
