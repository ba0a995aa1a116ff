"""Floods under a hard limit of 400 MiB. Each ends in a refusal, and the server goes on, restarts and recovers."""

import contextlib
import resource
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.admin import Admin
from harness.cluster import Cluster
from harness.queues import wait_for
from harness.server import BINARY, Server, run_sluice
from harness.transit import limited, sqs_request
from harness.wire import Unanswered, Wire

REFUSAL = "no memory left"


def bytes_of_connections(server):
    uses = Admin(server).get("/nodes")["memory"]["uses"]
    return next(use["usedBytes"] for use in uses if use["name"] == "connections")


def flood(server, queue, *flags):
    command = [BINARY, "bench", f"--endpoint={server.url}", f"--queue={queue}", "--fill=20000000", *flags]
    before = bytes_of_connections(server)
    result = subprocess.run(command, capture_output=True, text=True)
    assert REFUSAL in result.stderr, result.stderr + server.output
    # The server may still be reading the sends that other connections had begun.
    wait_for(lambda: bytes_of_connections(server) <= before)


def held(server, queue):
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    reply = Wire(server.port).call("GetQueueAttributes", QueueUrl=queue, AttributeNames=names)
    return sum(map(int, reply["Attributes"].values()))


def drain(server, queue):
    """Receives and deletes everything, and returns how many messages that was."""

    def consume(_):
        wire, count = Wire(server.port), 0
        while messages := wire.call("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=10).get("Messages"):
            entries = [{"Id": str(at), "ReceiptHandle": one["ReceiptHandle"]} for at, one in enumerate(messages)]
            count += len(wire.call("DeleteMessageBatch", QueueUrl=queue, Entries=entries)["Successful"])
        return count

    with ThreadPoolExecutor(4) as threads:
        return sum(threads.map(consume, range(4)))


def send(server, queue):
    wire = Wire(server.port)
    wire.call("CreateQueue", QueueName=queue)
    return wire.call("SendMessage", QueueUrl=queue, MessageBody="x")


TINY = ("--batch=10", "--body-bytes=1")


@pytest.mark.parametrize(
    ("flags", "least"), [(TINY, 1_000_000), ((*TINY, "--channels=1000000"), 250_000)], ids=["messages", "channels"]
)
def test_a_flood_of_tiny_messages(tmp_path, flags, least):
    with limited(Server(tmp_path)) as server:
        flood(server, "noisy", *flags)
        accepted = held(server, "noisy")
        assert accepted >= least
        assert send(server, "quiet")

        server.crash_and_restart()
        with pytest.raises(Unanswered, match=REFUSAL):
            for _ in range(1000):
                send(server, "noisy")
        assert drain(server, "noisy") in range(accepted, accepted + 1000)

        # The second flood lands on another thread, which cannot use all that the first one freed.
        flood(server, "another", *flags)
        assert held(server, "another") >= least / 4


@pytest.mark.parametrize("body_bytes", [1, 1 << 20])
def test_a_flood_of_a_server_without_a_disk(tmp_path, body_bytes):
    with limited(Server(tmp_path, memory=True)) as server:
        flood(server, "noisy", f"--body-bytes={body_bytes}", f"--batch={10 if body_bytes == 1 else 1}")
        assert send(server, "quiet")
        assert held(server, "noisy") == drain(server, "noisy") > 40
        assert send(server, "noisy")


def test_floods_of_every_kind_on_one_server(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with limited(Server(tmp_path)) as server, contextlib.ExitStack() as sockets:
        wire = Wire(server.port)
        for queue in ("huge", "idle"):
            wire.call("CreateQueue", QueueName=queue)
        flood(server, "noisy", *TINY, "--channels=1000000")
        with pytest.raises(Unanswered, match=REFUSAL):
            for number in range(1000):
                wire.call("CreateQueue", QueueName=f"q{number}", tags={f"{at:0128}": "v" * 256 for at in range(50)})
        for _ in range(2000):
            poll = sockets.enter_context(socket.create_connection((server.host, server.port)))
            poll.sendall(sqs_request("ReceiveMessage", QueueUrl="idle", WaitTimeSeconds=20))
        run_sluice("bench", f"--endpoint={server.url}", "--queue=huge", "--fill=400", f"--body-bytes={1 << 20}")
        assert drain(server, "huge") == 400
        accepted = held(server, "noisy")
        server.crash_and_restart()
        assert held(server, "noisy") == accepted


def test_floods_of_many_queues_stop_at_the_same_bound(tmp_path):
    with limited(Server(tmp_path)) as server:
        for number in range(12):
            flood(server, f"noisy-{number}", *TINY, "--connections=4")
        counts = [held(server, f"noisy-{number}") for number in range(12)]
        assert counts[0] > counts[1] > counts[2] > 1000
        server.crash_and_restart()
        assert [held(server, f"noisy-{number}") for number in range(12)] == counts
        Wire(server.port).call("PurgeQueue", QueueUrl="noisy-0")
        assert wait_for(lambda: accepts(server, "noisy-11"))


def accepts(server, queue):
    try:
        return send(server, queue)
    except Unanswered:
        return False


def test_deduplication_ids_count_though_their_messages_are_gone(tmp_path):
    with Server(tmp_path, "--memory-bytes=64MiB") as server:
        wire = Wire(server.port)
        wire.call("CreateQueue", QueueName="q.fifo", Attributes={"FifoQueue": "true"})
        with pytest.raises(Unanswered, match=REFUSAL):
            for batch in range(50_000):
                message = {"MessageBody": "x", "MessageGroupId": "g"}
                entries = [message | {"Id": str(at), "MessageDeduplicationId": f"{batch}-{at}"} for at in range(10)]
                wire.call("SendMessageBatch", QueueUrl="q.fifo", Entries=entries)
                if batch % 100 == 0:
                    wire.call("PurgeQueue", QueueUrl="q.fifo~g")
        assert held(server, "q.fifo") <= 1000


def test_a_smaller_bound_opens_all_the_data_and_only_refuses_sends(tmp_path):
    with Server(tmp_path, "--memory-bytes=128MiB") as server:
        flood(server, "noisy", *TINY)
        accepted = held(server, "noisy")
    with Server(tmp_path, "--memory-bytes=64MiB") as server:
        assert not accepts(server, "quiet")
        assert drain(server, "noisy") == accepted
        assert accepts(server, "quiet")


def test_a_limit_on_address_space_sets_the_bound_too(tmp_path):
    with limited(Server(tmp_path), f"--as={2 << 30}") as server:
        assert "bounded at 1536 MiB" in server.output
        flood(server, "noisy", *TINY, "--channels=1000000")
        accepted = held(server, "noisy")
        server.crash_and_restart()
        assert held(server, "noisy") == accepted


def test_a_full_cluster_survives_the_loss_of_a_node(tmp_path):
    cluster = Cluster(tmp_path, "--shards=2", binaries=(BINARY,) * 2)
    survivor, lost = map(limited, cluster.nodes)
    with cluster:
        for queue in ("first", "second"):
            flood(survivor, queue, *TINY)
        counts = [held(survivor, queue) for queue in ("first", "second")]
        assert min(counts) > 500_000
        lost.kill()
        cluster.settle()
        assert [held(survivor, queue) for queue in ("first", "second")] == counts
        assert Wire(survivor.port).call("ReceiveMessage", QueueUrl="first")["Messages"]
