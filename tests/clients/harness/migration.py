"""A relay in front of a migration's source, which can watch, answer or interrupt each call."""

import collections
import http.client
import http.server
import json
import ssl
import threading
from contextlib import closing

from harness.queues import Queue, redrive_policy


class Relay(http.server.ThreadingHTTPServer):
    """`intercept(action, request, forward)` gives the status and body of the answer. `forward()` gets the source's."""

    def __init__(self, port, certificate_directory=None):
        super().__init__(("127.0.0.1", 0), RelayedCall)
        self.source_port, self.calls = port, []
        self.intercept = lambda _action, _request, forward: forward()
        self.url = f"http{'s' if certificate_directory else ''}://127.0.0.1:{self.server_port}"
        if certificate_directory:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate_directory / "cert.pem", certificate_directory / "key.pem")
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class RelayedCall(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.source_port)) as connection:
            connection.request(self.command, self.path, self.body, dict(self.headers))
            answer = connection.getresponse()
            return answer.status, answer.read()

    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.calls.append((self.command, self.path, dict(self.headers), self.body))
        action = self.headers.get("X-Amz-Target", "").removeprefix("AmazonSQS.")
        status, answer = self.server.intercept(action, json.loads(self.body) if action else {}, self.forward)
        answer = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.wfile.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s" % (status, len(answer), answer))

    do_GET = do_POST = relay

    def handle(self):
        try:
            super().handle()
        except OSError:
            self.close_connection = True  # The client was killed.

    def log_message(self, *_):
        pass


def run_until_killed(sluice, relay, arguments, action, nth, after):
    """Kills a migration just before the source sees its nth such call, or just after."""
    seen = collections.Counter()
    started = threading.Event()

    def intercept(called, _request, forward):
        seen[called] += 1
        if (called, seen[called]) != (action, nth):
            return forward()
        if after:
            forward()
        started.wait()
        process.kill()
        process.wait()
        return 500, b""

    usual, relay.intercept = relay.intercept, intercept
    with sluice.start(*arguments) as process:
        started.set()
        said = process.communicate()
    relay.intercept = usual
    assert process.returncode == -9, said


# Between the tag and the policy; leased and not stored; stored and not deleted; deleted and not told so.
KILLS = [
    ("SetQueueAttributes", 1, False),
    ("ReceiveMessage", 2, True),
    ("DeleteMessageBatch", 2, False),
    ("DeleteMessageBatch", 2, True),
]


def migrate_through_kills(sluice, source_sqs, source_port, name, count, lease):
    """Checks that nothing is lost, out of order or dead-lettered, and gives the number of duplicates."""
    fifo = {"FifoQueue": "true"} if name.endswith(".fifo") else {}
    dead_name = f"dead-{name}"
    dead = Queue.create(source_sqs, dead_name, **fifo)
    queue = Queue.create(source_sqs, name, RedrivePolicy=redrive_policy(dead, receives=1), **fifo)
    entries = [
        {"MessageBody": str(number)}
        | ({"MessageGroupId": f"g{number % 3}", "MessageDeduplicationId": str(number)} if fifo else {})
        for number in range(count)
    ]
    for start in range(0, count, 10):
        assert not queue.send_batch(entries[start : start + 10]).get("Failed")

    with Relay(source_port) as relay:
        arguments = ["migrate", name, "--from", relay.url, "--messages", "--visibility", str(lease), "--yes"]
        for kill in KILLS:
            run_until_killed(sluice, relay, arguments, *kill)
        assert "left at the source: none" in sluice(*arguments)

    arrived = sluice.json("export", name)
    assert {int(each["body"]) for each in arrived} == set(range(count))
    for group in range(3 if fifo else 0):
        assert [int(each["body"]) for each in arrived if each["channel"] == f"g{group}"] == [*range(group, count, 3)]
    assert (queue.counts(), dead.counts()) == ((0, 0, 0), (0, 0, 0))
    assert int(json.loads(queue.attributes()["RedrivePolicy"])["maxReceiveCount"]) == 1
    assert not source_sqs.list_queue_tags(QueueUrl=queue.url).get("Tags")
    [copied] = [each for each in sluice.json("queues", name) if each["name"] == name]
    assert (copied["deadLetterQueue"], copied["maxReceiveCount"]) == (dead_name, 1)
    return len(arrived) - count
