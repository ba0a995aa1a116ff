"""A message that no consumer got has not been received."""

import contextlib
import json
import socket
import urllib.request

import pytest
from harness.cluster import Cluster
from harness.guarded import KEYS, GuardedServer
from harness.oci_sdk import Oci, eventually
from harness.queues import Queue, bodies, redrive_policy, wait_for
from harness.sdk import sqs_as, sqs_client
from harness.server import Server
from harness.stomp_clients import LOGIN, BareStomp, frame
from harness.transit import (
    MEBIBYTE,
    begin_answer,
    metric,
    narrow_socket,
    read_answer,
    receive_counts,
    receive_request,
)

pytestmark = pytest.mark.one_process


def filled(server, name, messages, **attributes):
    queue = Queue.create(sqs_client(server.url), name, VisibilityTimeout=600, **attributes)
    for _ in range(messages):
        queue.send(MEBIBYTE)
    return queue


# One message fits in the kernel's buffer, so the server's write succeeds. Ten do not.
@pytest.mark.parametrize("messages", [1, 10])
@pytest.mark.parametrize("partitions", [1, 4])
def test_a_receive_that_is_reset_midway_does_not_count(server, sqs, name, messages, partitions):
    dead = Queue.create(sqs, f"{name}-dead")
    spread = {"Partitions": partitions, "ShortPollSample": partitions}
    jobs = filled(server, name, messages, RedrivePolicy=redrive_policy(dead), **spread)
    with begin_answer(server.port, receive_request(jobs)):
        assert jobs.counts() == (0, messages, 0)
    eventually(jobs.counts, (messages, 0, 0))
    assert receive_counts(jobs, messages) == [1] * messages
    assert dead.counts() == (0, 0, 0)


def test_the_counter_of_receives_is_undone_too(own_server):
    jobs = filled(own_server, "jobs", 10)
    begin_answer(own_server.port, receive_request(jobs)).close()
    eventually(jobs.counts, (10, 0, 0))
    assert metric(own_server, "received_messages_total", "jobs") == 0


def test_the_counter_of_receives_never_falls_between_scrapes(own_server):
    jobs = filled(own_server, "jobs", 10)
    with begin_answer(own_server.port, receive_request(jobs)):
        assert metric(own_server, "received_messages_total", "jobs") == 10
    eventually(jobs.counts, (10, 0, 0))
    assert metric(own_server, "received_messages_total", "jobs") == 10
    receive_counts(jobs, 10)
    assert metric(own_server, "received_messages_total", "jobs") == 10


def test_an_answer_that_was_read_stays_received_however_its_connection_ends(own_server):
    jobs = filled(own_server, "jobs", 3)
    with socket.create_connection(("127.0.0.1", own_server.port)) as client:
        client.sendall(receive_request(jobs))
        assert len(json.loads(read_answer(client)[1])["Messages"]) == 3
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, (1).to_bytes(4, "little") + bytes(4))
    own_server.stop()
    own_server.start()
    assert jobs.counts() == (0, 3, 0)


def test_an_oci_get_that_is_reset_midway_does_not_count(server, name):
    filled(server, name, 2)
    queue = Oci(server).find_queue(name)
    request = f"GET /20210201/queues/{queue.id}/messages?limit=20 HTTP/1.0\r\n\r\n"  # Which is not kept alive.
    begin_answer(server.port, request.encode()).close()
    eventually(queue.counts, (2, 0))
    assert [message.delivery_count for message in queue.get(limit=20)] == [1, 1]


def test_stomp_messages_that_never_left_do_not_count(server, name):
    jobs = filled(server, name, 8)
    subscribe = frame("SUBSCRIBE", id=0, destination=Oci(server).find_queue(name).id, ack="client-individual")
    with narrow_socket(server.stomp_port) as client:
        client.sendall(frame("CONNECT", accept_version="1.2") + subscribe)
        wait_for(lambda: b"MESSAGE" in client.recv(4096, socket.MSG_PEEK))
    eventually(jobs.counts, (8, 0, 0))
    assert receive_counts(jobs, 8) == [1] * 8


def test_a_subscriber_whose_key_was_withdrawn_during_its_poll_takes_nothing(tmp_path):
    with GuardedServer(tmp_path) as server, contextlib.closing(BareStomp(server)) as client:
        jobs = Queue.create(sqs_as(server), "ours-jobs", VisibilityTimeout=600)
        queue = Oci(server).find_queue("ours-jobs")
        client.connect(login=LOGIN["login"].replace("/test", "/receiver"))
        client.write(frame("SUBSCRIBE", id=0, destination=queue.id, ack="client-individual", receipt=1))
        assert client.read().command == "RECEIPT"
        server.write_keys({"test": KEYS["test"]})
        server.reload()
        jobs.send()
        assert client.complaint()
        assert jobs.counts() == (1, 0, 0)
        assert receive_counts(jobs, 1) == [1]


def test_an_answer_that_a_stop_cuts_off_does_not_count(own_server):
    jobs = filled(own_server, "jobs", 10)
    with begin_answer(own_server.port, receive_request(jobs)):
        own_server.stop()
    own_server.start()
    assert jobs.counts() == (10, 0, 0)
    assert receive_counts(jobs, 10) == [1] * 10


def test_a_reset_is_undone_through_any_node(tmp_path):
    with Cluster(tmp_path) as cluster:
        jobs = filled(cluster.nodes[0], "jobs", 10)
        for node in cluster.nodes:
            begin_answer(node.port, receive_request(jobs)).close()
            eventually(jobs.counts, (10, 0, 0))
        assert receive_counts(jobs, 10) == [1] * 10


@pytest.mark.parametrize("protocol", ["json", "query"])
def test_answers_shrink_to_the_buffers_and_the_largest_message_still_passes(tmp_path, protocol):
    with Server(tmp_path, "--buffer-bytes", "1MiB") as server:
        jobs = Queue.create(sqs_client(server.url, protocol), "jobs")
        sent = [character * (1 << 20) for character in '"&x']
        for body in sent:
            jobs.send(body)
        assert [bodies(jobs.receive()) for _ in sent] == [[body] for body in sent]


def test_messages_whose_escapes_do_not_fit_are_given_back_in_order(tmp_path):
    with Server(tmp_path, "--buffer-bytes", "40MiB") as server:
        jobs = Queue.create(sqs_client(server.url), "jobs")
        for number in range(10):
            jobs.send(f'{number}"xx' * (1 << 18))
        first = jobs.receive()
        assert 1 < len(first) < 10
        assert jobs.counts() == (10 - len(first), len(first), 0)
        assert [body[0] for body in bodies(first)] == [str(number) for number in range(len(first))]
        assert set(receive_counts(jobs, 10 - len(first))) == {1}


def test_a_peek_pages_within_the_buffers(tmp_path):
    with Server(tmp_path, "--buffer-bytes", "1MiB") as server:
        filled(server, "jobs", 3)
        pages, after = [], ""
        while after is not None:
            page = json.load(urllib.request.urlopen(f"{server.url}/admin/v1/queues/jobs/messages{after}"))
            pages.append([message["ociId"] for message in page["messages"]])
            after = f"?after={page['next']}" if "next" in page else None
        assert [len(page) for page in pages] == [1, 1, 1]
        assert len(set(sum(pages, []))) == 3
