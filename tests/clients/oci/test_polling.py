import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.oci_sdk import Oci, entry, refused


@pytest.fixture
def park():
    """Starts a 30 s poll in the background. Each test also holds if the poll is slow to arrive."""
    with ThreadPoolExecutor() as pool:

        def start(queue, **query):
            poll = pool.submit(queue.contents, timeout_in_seconds=30, **query)
            time.sleep(0.1)
            assert not poll.done()
            return poll

        yield start


def seconds_for_an_empty_get(queue, **query):
    start = time.monotonic()
    assert queue.client.get_messages(queue.id, **query).data.messages == []
    return time.monotonic() - start


def test_a_get_waits_for_its_own_timeout_else_the_queues(sdk, queue):
    assert queue.model().timeout_in_seconds == 30
    assert seconds_for_an_empty_get(queue, timeout_in_seconds=0) < 20
    assert 0.99 <= seconds_for_an_empty_get(sdk.create_queue(timeout_in_seconds=1)) < 20


def test_a_put_wakes_a_poll_which_does_not_wait_to_fill(queue, park):
    poll = park(queue, limit=20)
    queue.put("job")
    assert poll.result(timeout=20) == ["job"]


def test_a_lease_that_lapses_or_is_released_wakes_a_poll(queue, park):
    queue.put("job")
    queue.get(visibility_in_seconds=1)
    [again] = queue.get(timeout_in_seconds=30, visibility_in_seconds=600)
    assert again.delivery_count == 2
    poll = park(queue)
    queue.update(again.receipt, 0)
    assert poll.result(timeout=20) == ["job"]


def test_a_reply_reaches_a_poll_on_a_channel_that_did_not_exist(queue, park):
    poll = park(queue, channel_filter="reply-1")
    queue.put(entry("for another", "reply-10"), "for anyone")
    queue.put(entry("answer", "reply-1"))
    assert poll.result(timeout=20) == ["answer"]


def test_deleting_the_queue_ends_a_poll(queue, park):
    poll = park(queue)
    queue.admin.delete_queue(queue.id)
    with refused(404, "NotAuthorizedOrNotFound"):
        poll.result(timeout=20)


def test_a_poll_whose_client_hung_up_takes_nothing(server, queue):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as client:
        client.sendall(f"GET /20210201/queues/{queue.id}/messages HTTP/1.1\r\nHost: test\r\n\r\n".encode())
        client.shutdown(socket.SHUT_WR)
        assert client.makefile("rb").read().endswith(b'{"messages":[]}')
    queue.put("job")
    assert [message.delivery_count for message in queue.get()] == [1]


def test_stopping_the_server_answers_a_poll_empty(own_server):
    sdk = Oci(own_server)
    queue = sdk.create_queue()
    poll = f"GET /20210201/queues/{queue.id}/messages HTTP/1.1\r\nHost: test\r\n\r\n"
    with socket.create_connection(("127.0.0.1", own_server.port), timeout=20) as client:
        # The server starts on the poll in the same step as it finishes the request before it.
        client.sendall(f"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n{poll}".encode())
        client.recv(1)
        queue.counts()
        own_server.stop()
        assert client.makefile("rb").read().endswith(b'Connection: close\r\n\r\n{"messages":[]}')
