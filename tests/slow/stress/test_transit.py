"""Floods of huge messages, connections and parked polls, under a memory bound."""

import contextlib
import http.client
import json
import resource
import select
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.cluster import Cluster
from harness.guarded import GuardedServer
from harness.oci_sdk import Oci, eventually
from harness.queues import Queue, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import Server
from harness.stomp_clients import BareStomp, frame
from harness.transit import (
    MEBIBYTE,
    SMALL_BOUND,
    begin_answer,
    limited,
    memory,
    metric,
    read_answer,
    receive_counts,
    receive_request,
    sqs_request,
)
from harness.wire import Wire

BOUND = 300 << 20
CONNECTIONS_SHARE = BOUND // 12

# Without a cache, what the process gains during a flood is what it holds in transit.
FLAGS = (*SMALL_BOUND, "--cache-bytes", "0", "--threads", "2", "--stomp-listen", "127.0.0.1:0")


@pytest.fixture(autouse=True)
def many_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


@pytest.fixture
def bounded(tmp_path):
    with limited(Server(tmp_path, *FLAGS)) as running:
        yield running


@pytest.fixture
def sockets():
    """Connects to a port, until the test ends."""
    with contextlib.ExitStack() as stack:
        yield lambda port: stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=120))


def create(server, name, **attributes):
    return Queue.create(sqs_client(server.url), name, VisibilityTimeout=600, **attributes)


def fill(server, queue, count, body=MEBIBYTE):
    wire = Wire(server.port)
    for _ in range(count):
        wire.call("SendMessage", QueueUrl=queue.url, MessageBody=body)


def at_once(count, work):
    start = threading.Barrier(count)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


def forty_consumers(ports, queue):
    """Each asks for ten messages once. Gives how many arrived."""

    def consume(number):
        with socket.create_connection(("127.0.0.1", ports[number % len(ports)]), timeout=120) as client:
            client.sendall(receive_request(queue))
            with contextlib.suppress(OSError, http.client.HTTPException):
                return read_answer(client)[1].count(b'"ReceiptHandle"')
        return 0

    return sum(at_once(40, consume))


@pytest.mark.parametrize("flags", [(), SMALL_BOUND], ids=["default", "bounded"])
def test_forty_consumers_get_all_that_is_leased(tmp_path, flags):
    with Server(tmp_path, *flags) as server:
        dead = create(server, "dead")
        jobs = create(server, "jobs", RedrivePolicy=redrive_policy(dead))
        fill(server, jobs, 400)
        arrived = forty_consumers([server.port], jobs)
        print(f"leased {jobs.counts()[1]}, arrived {arrived}, peak {memory(server) >> 20} MiB")
        assert arrived >= 40
        assert jobs.counts() == (400 - arrived, arrived, 0)
        assert metric(server, "received_messages_total", "jobs") == arrived
        assert receive_counts(jobs, 400 - arrived) == [1] * (400 - arrived)
        assert dead.counts() == (0, 0, 0)
        assert memory(server) < (BOUND if flags else 400 << 20)


def test_forty_consumers_on_three_nodes_get_all_that_stays_leased(tmp_path):
    with Cluster(tmp_path, *FLAGS) as cluster:
        jobs = create(cluster.nodes[0], "jobs")
        fill(cluster.nodes[0], jobs, 200)
        arrived = forty_consumers([node.port for node in cluster.nodes], jobs)
        print(f"arrived {arrived}, peaks {[memory(node) >> 20 for node in cluster.nodes]} MiB")
        assert arrived >= 40
        eventually(jobs.counts, (200 - arrived, arrived, 0))
        assert max(memory(node) for node in cluster.nodes) < BOUND


def test_a_consumer_that_stops_reading_is_cut_off_for_one_that_waits(tmp_path):
    with Server(tmp_path, "--buffer-bytes", "1MiB") as server:
        jobs = create(server, "jobs")
        fill(server, jobs, 2, '"' * (1 << 20))  # Six times as long in XML, which is more than the kernel buffers.
        request = f"GET /000000000000/jobs?Action=ReceiveMessage HTTP/1.1\r\nHost: {server.address}\r\n\r\n"
        with begin_answer(server.port, request.encode()) as stalled:
            assert receive_counts(jobs, 2) == [1, 1]
            with pytest.raises(http.client.IncompleteRead):
                read_answer(stalled)


def test_a_stalled_answer_is_undone_before_its_leases_lapse_into_dead_letters(tmp_path):
    with Server(tmp_path) as server:
        dead = create(server, "dead")
        jobs = create(server, "jobs", RedrivePolicy=redrive_policy(dead))
        fill(server, jobs, 10)
        with begin_answer(server.port, receive_request(jobs, VisibilityTimeout=12)):
            first = jobs.receive(WaitTimeSeconds=20)
        assert first and dead.counts() == (0, 0, 0)
        assert receive_counts(jobs, 10 - len(first)) == [1] * (10 - len(first))


def test_an_owner_undoes_an_answer_that_a_dead_node_never_took(tmp_path):
    with Cluster(tmp_path, "--takeover-millis", "15000") as cluster:
        owner = cluster.owner_of(0)  # Of the first queue.
        doomed = next(node for node in cluster.nodes if node is not owner)
        jobs = create(owner, "jobs")
        with socket.create_connection(("127.0.0.1", doomed.port)) as client:
            client.sendall(receive_request(jobs, WaitTimeSeconds=20))
            wait_for(lambda: metric(owner, "parked_polls", "jobs") == 1)
            doomed.process.send_signal(signal.SIGSTOP)
            try:
                jobs.send(MEBIBYTE)
                assert jobs.counts() == (0, 1, 0)
            finally:
                doomed.kill()
        eventually(jobs.counts, (1, 0, 0))
        assert receive_counts(jobs, 1) == [1]


def test_the_largest_request_and_answer_pass_under_a_small_bound(bounded, sockets):
    jobs = create(bounded, "jobs")
    body = json.dumps({"QueueUrl": jobs.url, "MessageBody": MEBIBYTE}).replace("x" * 64, "\\u0078" * 64)
    head = sqs_request("SendMessage").partition(b"Content-Length")[0]
    client = sockets(bounded.port)
    client.sendall(head + b"Content-Length: %d\r\n\r\n" % (8 << 20) + body.encode().ljust(8 << 20))
    assert read_answer(client)[0] == 200
    fill(bounded, jobs, 9)
    assert [len(message["Body"]) for message in jobs.receive()] == [1 << 20] * 10


def send_over_http(server, queue):
    request = sqs_request("SendMessage", QueueUrl=queue.url, MessageBody=MEBIBYTE)

    def send(_):
        with socket.create_connection(("127.0.0.1", server.port), timeout=120) as client:
            with contextlib.suppress(ConnectionError):
                client.sendall(request)
            status, text = read_answer(client)
        assert status == 200 or (status == 503 and b"memory" in text), text
        return status == 200

    return send


def send_over_stomp(server, queue):
    request = frame("SEND", MEBIBYTE.encode(), destination=Oci(server).find_queue("flood").id, receipt=1)

    def send(_):
        with contextlib.closing(BareStomp(server)) as client:
            client.socket.settimeout(120)
            client.connect()
            with contextlib.suppress(ConnectionError):
                client.write(request)
            answer = client.read()
        assert answer.command == "RECEIPT" or b"memory" in answer.body, answer
        return answer.command == "RECEIPT"

    return send


@pytest.mark.parametrize("sender", [send_over_http, send_over_stomp])
def test_a_flood_of_huge_sends_waits_while_receives_and_deletes_go_on(bounded, sender):
    flood, jobs = create(bounded, "flood"), create(bounded, "jobs")
    fill(bounded, jobs, 10)
    before = memory(bounded)
    with ThreadPoolExecutor(1) as background:
        sending = background.submit(at_once, 400, sender(bounded, flood))
        wait_for(lambda: flood.counts()[0] > 0)
        for _ in range(10):
            jobs.delete(jobs.receive_one())
        accepted = sum(sending.result())
    print(f"accepted {accepted}, peak {memory(bounded) >> 20} MiB, from {before >> 20} MiB")
    assert accepted >= 100
    assert flood.counts() == (accepted, 0, 0)
    assert memory(bounded) - before < BOUND // 8 + CONNECTIONS_SHARE + (32 << 20)  # The last is for frames.


@pytest.mark.parametrize("partitions", [1, 16])
def test_a_flood_of_parked_polls_is_refused_while_short_calls_go_on(bounded, sockets, partitions):
    empty, jobs = create(bounded, "empty", Partitions=partitions), create(bounded, "jobs")
    jobs.send_all("ab")
    before = memory(bounded, "VmRSS")
    answers = select.epoll()
    polls = {}
    for _ in range(6000):
        client = sockets(bounded.port)
        client.sendall(receive_request(empty, WaitTimeSeconds=20))
        polls[client.fileno()] = client
        answers.register(client, select.EPOLLIN)
    status, text = read_answer(polls[answers.poll(15, 1)[0][0]])
    assert status == 503 and b"--memory-bytes" in text

    newcomer = Queue(sqs_client(bounded.url), jobs.url)
    newcomer.delete(newcomer.receive_one())
    newcomer.delete(newcomer.receive_one(WaitTimeSeconds=20))  # It need not park.
    parked, grown = metric(bounded, "parked_polls", "empty"), memory(bounded) - before
    print(f"{parked} parked, {grown // parked} bytes each")
    assert parked > 200
    assert grown < CONNECTIONS_SHARE


def test_a_flood_of_subscriptions_is_refused_and_earlier_ones_go_on(bounded):
    jobs = create(bounded, "jobs")
    create(bounded, "empty")
    sdk = Oci(bounded)
    empty = sdk.find_queue("empty").id
    before = memory(bounded, "VmRSS")
    with contextlib.ExitStack() as clients:

        def subscriber(destination, count):
            client = clients.enter_context(contextlib.closing(BareStomp(bounded)))
            client.connect()
            terms = {"destination": destination, "ack": "client-individual"}
            client.write(*[frame("SUBSCRIBE", id=number, **terms) for number in range(1, count)])
            client.write(frame("SUBSCRIBE", id=0, receipt=0, **terms))
            return client, client.read()

        early, _ = subscriber(sdk.find_queue("jobs").id, 1)
        answers = (subscriber(empty, 256)[1] for _ in range(100))
        assert b"--memory-bytes" in next(answer for answer in answers if answer.command == "ERROR").body
        assert memory(bounded) - before < CONNECTIONS_SHARE
        for body in "ab":
            jobs.send(body)
            assert early.read().body == body.encode()


@pytest.mark.parametrize("kind", [Server, GuardedServer])
def test_idle_connections_wait_once_their_memory_is_used(tmp_path, kind):
    with kind(tmp_path, *SMALL_BOUND, "--threads", "2") as server, contextlib.ExitStack() as clients:
        before, served = memory(server, "VmRSS"), 0
        tls = server.certificate and server.tls()
        while "New connections must wait" not in server.output:
            assert served < 8000
            client = clients.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=5))
            with contextlib.suppress(TimeoutError):  # The one that found the limit.
                if tls:
                    client = clients.enter_context(tls.wrap_socket(client, server_hostname="127.0.0.1"))
                client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nPadding: " + b"x" * 700 + b"\r\n\r\n")
                assert read_answer(client)[0] == 200
                # Its charge covers the buffers of a small request, which it holds only while it has one.
                client.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nPadding: " + b"x" * 700)
                served += 1
        grown = memory(server) - before
        print(f"{served} served, {grown // served} bytes each")
        assert "--memory-bytes" in server.output
        assert CONNECTIONS_SHARE // 3 < grown < CONNECTIONS_SHARE
