"""Clients that ask for large answers and then do not read them, and what the server shows meanwhile."""

import http.client
import json
import re
import socket
import time
import urllib.request
from pathlib import Path

MEBIBYTE = "x" * (1 << 20)
SMALL_BOUND = ("--memory-bytes", str(300 << 20))


def limited(server, limit=f"--data={400 << 20}"):
    """Has a server that is yet to start run under a hard limit. The default makes its bound 300 MiB."""
    server.wrapper = ("prlimit", limit)
    return server


def sqs_request(action, **parameters):
    body = json.dumps(parameters).encode()
    head = f"POST / HTTP/1.1\r\nHost: localhost\r\nX-Amz-Target: AmazonSQS.{action}\r\n"
    return f"{head}Content-Type: application/x-amz-json-1.0\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def receive_request(queue, **parameters):
    return sqs_request("ReceiveMessage", QueueUrl=queue.url, **{"MaxNumberOfMessages": 10, **parameters})


def narrow_socket(port):
    """Its window is so small that a large answer stays with the server until it is read."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", port))
    return client


def begin_answer(port, request):
    """Gives the socket once the answer has begun to arrive. Closing it then resets the connection."""
    client = narrow_socket(port)
    client.sendall(request)
    assert client.recv(1, socket.MSG_PEEK)
    return client


def read_answer(client):
    response = http.client.HTTPResponse(client)
    response.begin()
    return response.status, response.read()


def receive_counts(queue, expected):
    """Receives this many messages, and gives their receive counts."""
    counts = []
    deadline = time.monotonic() + 120
    while len(counts) < expected:
        assert time.monotonic() < deadline
        counts += [int(each["Attributes"]["ApproximateReceiveCount"]) for each in queue.receive(WaitTimeSeconds=10)]
    return counts


def metric(server, name, queue):
    text = urllib.request.urlopen(f"{server.url}/metrics").read().decode()
    return int(re.search(rf'(?m)^sluice_\w*{name}{{[^}}]*queue="{queue}"[^}}]*}} (\d+)', text)[1])


def memory(server, field="VmHWM"):
    """The peak of resident memory, or with VmRSS its present size."""
    return int(re.search(rf"{field}:\s+(\d+) kB", Path(f"/proc/{server.process.pid}/status").read_text())[1]) << 10
