"""What browsers and misbehaving clients can do to a server without keys."""

import contextlib
import http.client
import json
import re
import resource
import socket
from pathlib import Path

import pytest
from harness.oci_sdk import Oci
from harness.queues import Queue, bodies, refused
from harness.sdk import sqs_client
from harness.server import Server
from harness.stomp_clients import BareStomp


def status(server, method, path, body=None, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        return connection.getresponse().status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Referer": "https://elsewhere.example/page"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
        {"Sec_Fetch_Site": "none"},
        {"Host": "rebound.example:9324", "Sec_Fetch_Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
    ],
)
def test_another_sites_page_drives_nothing(server, name, headers):
    form = f"Action=CreateQueue&QueueName={name}"
    oci_body = json.dumps({"displayName": name, "compartmentId": "c"})
    assert status(server, "GET", f"/?{form}", **headers) == 403
    assert status(server, "POST", "/", form, Content_Type="application/x-www-form-urlencoded", **headers) == 403
    assert status(server, "POST", "/20210201/queues", oci_body, Content_Type="text/plain", **headers) == 403
    assert "QueueUrls" not in sqs_client(server.url).list_queues(QueueNamePrefix=name)


def test_a_page_cannot_smuggle_frames_to_the_stomp_port(server):
    client = BareStomp(server)
    client.write(b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n\0CONNECT\n\n\0")
    assert "command" in client.complaint()


def test_local_names_and_the_public_url_are_served(tmp_path):
    with Server(tmp_path, "--public-url", "http://queues.example.com", memory=True) as server:
        for host in ("localhost:1", "[::1]:1", "sluice", "sqs.localhost", "host.docker.internal", "queues.example.com"):
            assert status(server, "GET", "/?Action=ListQueues", Host=host, Origin=f"http://{host}") == 200


def test_json_of_too_many_values_is_refused_but_text_that_looks_so_is_not(server, name):
    jobs = Queue.create(sqs_client(server.url), name)
    text = '\\",[{\\' * 5000
    jobs.send_all([text, text])
    assert bodies(jobs.receive()) == [text, text]
    with refused("MalformedInput", "more than 4096 values"):
        jobs.attributes(*["All"] * 5000)
    answer = Oci(server).raw("POST", "queues", {"displayName": name, "compartmentId": "c", "x": [0] * 5000})
    assert answer == (400, {"code": "CannotParseRequest", "message": "The body has more than 4096 values."})


def peak_memory(server):
    return int(re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{server.process.pid}/status").read_text())[1]) << 10


def test_a_normal_client_is_served_beside_stalled_connections_and_oversized_requests(tmp_path):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    head = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
    stalls = [b"", b"POST / HT", head % 9 + b"X: " + b"x" * 60_000, head % (8 << 20) + b"\r\n" + b"x" * 10_000]
    floods = [head % (8 << 20) + b"\r\n" + b"x" * (7 << 20), head % (9 << 20) + b"\r\n" + b"x" * (2 << 20)]

    with Server(tmp_path) as server, contextlib.ExitStack() as connections:
        jobs = Queue.create(sqs_client(server.url), "jobs")
        for index, data in enumerate(stalls * 1250 + floods * 100):
            client = connections.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            with contextlib.suppress(ConnectionError):
                client.sendall(data)
            if index % 100 == 99:
                jobs.send(str(index))
                message = jobs.receive_one()
                jobs.delete(message)
                assert message["Body"] == str(index)
        jobs.send("x" * (1 << 20))
        assert len(jobs.receive_one()["Body"]) == 1 << 20
        assert peak_memory(server) < 512 << 20


def test_the_slowest_sender_is_told_to_try_again_when_memory_is_short(tmp_path):
    with Server(tmp_path, "--threads", "1", "--buffer-bytes", "1MiB", memory=True) as server:
        jobs = Queue.create(sqs_client(server.url), "jobs")
        with socket.create_connection(("127.0.0.1", server.port)) as slow:
            slow.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n" + b"x" * 100_000)
            jobs.counts()
            jobs.send("x" * (1 << 20))
            assert slow.recv(100).startswith(b"HTTP/1.1 503")
