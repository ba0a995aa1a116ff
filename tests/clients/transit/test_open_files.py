"""Connections leave the store its files."""

import contextlib
import socket

import pytest
from harness.queues import Queue, wait_for
from harness.sdk import sqs_client
from harness.server import Server


@pytest.mark.one_process
def test_the_store_can_open_files_while_clients_fill_both_ports(tmp_path):
    server = Server(tmp_path, "--stomp-listen", "127.0.0.1:0", "--threads", "2", "--shards", "6")
    server.flags += ["--segment-bytes", "64KiB", "--cache-bytes", "0"]
    server.wrapper = ("prlimit", "--nofile=256")
    with server, contextlib.ExitStack() as crowd:
        sqs = sqs_client(server.url)
        queues = [Queue.create(sqs, f"jobs-{number}") for number in range(6)]
        for port in [server.port, server.stomp_port] * 150:
            crowd.enter_context(socket.create_connection(("127.0.0.1", port)))
        wait_for(lambda: "New connections must wait" in server.output)

        # Each message fills a segment, and reading it back opens that segment's file.
        for queue in queues:
            for _ in range(20):
                queue.send("x" * 70_000)
        assert [len(queue.receive() + queue.receive()) for queue in queues] == [20] * 6
        assert "Too many open files" not in server.output

        crowd.close()
        assert Queue(sqs_client(server.url), queues[0].url).counts() == (0, 20, 0)
