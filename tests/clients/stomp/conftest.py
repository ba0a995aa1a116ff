import contextlib

import pytest
from harness.oci_sdk import Oci
from harness.stomp_clients import BareStomp, Stomp


@pytest.fixture(scope="session")
def sdk(server):
    return Oci(server)


@pytest.fixture
def queue(sdk):
    """A new queue, whose leases outlast any test."""
    return sdk.create_queue(visibility_in_seconds=600)


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield lambda client: stack.enter_context(contextlib.closing(client))


@pytest.fixture
def connect(server, closing):
    """Connects a stomp.py client."""
    return lambda *arguments, **options: closing(Stomp(server, *arguments, **options))


@pytest.fixture
def bare(server, closing):
    """A socket that has sent nothing yet."""
    return closing(BareStomp(server))
