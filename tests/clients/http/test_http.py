"""HTTP itself, spoken over raw sockets."""

import contextlib
import json
import os
import resource
import socket
import time
from email.parser import BytesHeaderParser
from pathlib import Path
from types import SimpleNamespace

import pytest

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n"
CREATE = b"POST / HTTP/1.1\r\nHost: test\r\nContent-Type: application/x-amz-json-1.0\r\n"
CREATE += b"X-Amz-Target: AmazonSQS.CreateQueue\r\n"


class Connection:
    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), timeout=30)
        self.input = self.socket.makefile("rb")
        self.send = self.socket.sendall

    def read(self, with_body=True):
        status = int(self.input.readline().split()[1])
        headers = BytesHeaderParser().parsebytes(b"".join(iter(self.input.readline, b"\r\n")))
        body = self.input.read(int(headers.get("Content-Length", 0))) if with_body else b""
        return SimpleNamespace(status=status, headers=headers, body=body)

    def ask(self, request):
        self.send(request)
        return self.read()

    def closed_by_server(self):
        return self.input.read() == b""

    def close(self):
        self.input.close()
        self.socket.close()


@pytest.fixture
def connection(server):
    with contextlib.closing(Connection(server)) as opened:
        yield opened


def create_queue(name, padding=0):
    body = json.dumps({"QueueName": name}).encode().ljust(padding)
    return CREATE + b"Content-Length: %d\r\n\r\n" % len(body) + body


def test_pipelined_requests_are_answered_in_order(connection, name):
    connection.send(create_queue(name) + HEALTH * 2000 + b"GET /20210201/none HTTP/1.1\r\nHost: test\r\n\r\n")
    assert json.loads(connection.read().body) == {"QueueUrl": f"http://test/000000000000/{name}"}
    assert [connection.read().status for _ in range(2001)] == [200] * 2000 + [404]


def test_a_head_response_has_a_length_but_no_body(connection):
    connection.send(HEALTH.replace(b"GET", b"HEAD") + HEALTH)
    head, get = connection.read(with_body=False), connection.read()
    assert int(head.headers["Content-Length"]) == len(get.body) > 0
    assert head.headers["Date"].endswith(" GMT")


def test_http_1_0_closes_unless_asked_not_to(connection):
    kept = connection.ask(b"GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
    assert kept.headers["Connection"] == "keep-alive"
    assert connection.ask(b"GET /healthz HTTP/1.0\r\n\r\n").status == 200
    assert connection.closed_by_server()


def test_without_a_host_urls_name_the_servers_address(server, connection, name):
    response = connection.ask(create_queue(name).replace(b"1.1\r\nHost: test", b"1.0"))
    assert json.loads(response.body)["QueueUrl"].startswith(server.url)


def test_nothing_is_served_after_connection_close(connection):
    response = connection.ask(b"GET /healthz HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n" + HEALTH)
    assert response.headers["Connection"] == "close"
    assert connection.closed_by_server()


def test_a_chunked_body_follows_a_100_continue(connection, name):
    assert connection.ask(CREATE + b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n").status == 100
    for part in (b'{"QueueName":', b'"%s"}' % name.encode(), b""):
        connection.send(b"%x\r\n%s\r\n" % (len(part), part))
    assert name.encode() in connection.read().body


@pytest.mark.parametrize("host", [b"[::1]:9324", b"queue_1.example.test", b"10.0.0.1:80"])
def test_any_plausible_host_and_a_whole_url_are_taken(connection, host):
    assert connection.ask(b"GET http://%s/healthz?x HTTP/1.1\r\nHost: %s\r\n\r\n" % (host, host)).status == 200


def test_a_connection_outlives_the_shrinking_of_its_buffer(connection, name):
    assert connection.ask(create_queue(name, padding=8 << 20)).status == 200
    time.sleep(1.2)
    assert connection.ask(create_queue(name, padding=10_000)).status == 200


def test_an_oversized_body_is_refused_before_it_is_sent(connection):
    response = connection.ask(CREATE + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % ((8 << 20) + 1))
    assert (response.status, response.body) == (413, b"The request's body exceeds 8388608 bytes.\n")


def test_a_client_that_sends_an_oversized_body_anyway_still_gets_the_answer(connection, name):
    assert connection.ask(create_queue(name, padding=9 << 20)).status == 413


REFUSED = {
    "long header": (b"GET / HTTP/1.1\r\nHost: a\r\nName: " + b"x" * 70_000, 431),
    "many headers": (b"GET / HTTP/1.1\r\nHost: a\r\n" + b"Name: value\r\n" * 6000, 431),
    "long target": (b"GET /" + b"x" * 70_000, 431),
    "endless chunk line": (CREATE + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"x" * 70_000, 431),
    "huge chunk": (CREATE + b"Transfer-Encoding: chunked\r\n\r\nffffffff\r\n", 413),
    "TLS hello": (b"\x16\x03\x01\x02\x00\x01", 400),
    "HTTP/2": (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
    "no host": (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
    "two hosts": (b"GET /healthz HTTP/1.1\r\nHost: a\r\nHost: b\r\n\r\n", 400),
    "path in host": (b"GET /healthz HTTP/1.1\r\nHost: a/b\r\n\r\n", 400),
    "markup in host": (b'GET /healthz HTTP/1.1\r\nHost: "><b>\r\n\r\n', 400),
    "bad port": (b"GET /healthz HTTP/1.1\r\nHost: a:65536\r\n\r\n", 400),
    "negative length": (CREATE + b"Content-Length: -1\r\n\r\n", 400),
    "two lengths": (CREATE + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}", 400),
    "length and chunks": (CREATE + b"Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
    "unknown encoding": (CREATE + b"Transfer-Encoding: gzip\r\n\r\n", 400),
    "bad chunk": (CREATE + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_malformed_request_is_refused_and_ends_the_connection(connection, case):
    request, status = REFUSED[case]
    response = connection.ask(request)
    assert (response.status, response.headers["Content-Type"]) == (status, "text/plain; charset=utf-8")
    assert connection.closed_by_server()


def test_the_server_outlasts_running_out_of_file_descriptors(own_server):
    pid = own_server.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    in_use = {int(descriptor) for descriptor in os.listdir(Path("/proc", str(pid), "fd"))}
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (min(set(range(len(in_use) + 1)) - in_use), limits[1]))
    with contextlib.closing(Connection(own_server)) as waiting:
        waiting.send(HEALTH)
        while "Too many open files" not in own_server.output:
            time.sleep(0.01)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        assert waiting.read().status == 200
