import pytest


@pytest.fixture(params=[1, 8], ids=["one partition", "eight partitions"])
def orders(request, make_queue):
    """A queue whose short polls never miss."""
    return make_queue(Partitions=request.param, ShortPollSample=request.param, VisibilityTimeout=600)
