import pytest
from harness.oci_sdk import Oci


@pytest.fixture(scope="session")
def sdk(server):
    return Oci(server)


@pytest.fixture
def queue(sdk):
    """A new queue, created through OCI."""
    return sdk.create_queue()
