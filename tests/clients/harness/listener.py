"""An HTTP endpoint on loopback for topics to deliver to. It keeps every call, and answers as a test says."""

import contextlib
import json
import queue
import ssl
import threading
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ALLOW_LOOPBACK = ("--allow-endpoint", "127.0.0.1")


@dataclass
class Call:
    path: str
    headers: Message
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def envelope(self):
        return json.loads(self.body)

    @property
    def message(self):
        return self.body.decode() if "x-amz-sns-rawdelivery" in self.headers else self.envelope["Message"]


@dataclass
class Answer:
    status: int
    headers: dict = field(default_factory=dict)
    pieces: object = None  # A body of no stated length, which ends with the connection.


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        call = Call(self.path, self.headers, self.rfile.read(length))
        if len(call.body) < length:
            raise ConnectionError("the caller died")
        if call.body in self.server.confirmations:
            self.write(Answer(200))
            return
        # Chosen before the test can see the call, so that its next choice holds only for later ones.
        decide = self.server.answer
        self.server.calls.append(call)
        self.server.unread.put(call)
        answer = decide(call) if callable(decide) else decide
        if answer is None:
            raise ConnectionError("hanging up")
        self.write(Answer(answer) if isinstance(answer, int) else answer)

    do_GET = do_CONNECT = do_POST  # Neither should come, and a test can then see that one did.

    def write(self, answer):
        self.send_response(answer.status)
        framing = {"Connection": "close"} if answer.pieces else {"Content-Length": "0"}
        for name, value in (framing | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in answer.pieces or ():
            self.wfile.write(piece)

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    """With `certificate_in`, a directory from write_certificate(), it speaks TLS."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1", certificate_in=None):
        super().__init__((host, 0), Handler, bind_and_activate=False)
        self.socket.bind((host, 0))  # Until it is entered, it holds its port and refuses connections.
        self.server_port = self.socket.getsockname()[1]
        scheme = "https" if certificate_in else "http"
        self.url = f"{scheme}://{host}:{self.server_port}/hook"
        self.answer = 200  # A status, an Answer, None to hang up, or a function that gives one of those for a Call.
        self.calls, self.unread = [], queue.Queue()
        self.confirmations = set()  # Those already used. One comes again if the server ends before it has the answer.
        self.connections = 0
        self.released = threading.Event()
        self.tls = certificate_in and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if self.tls:
            self.tls.load_cert_chain(certificate_in / "cert.pem", certificate_in / "key.pem")

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        return connection, address

    def next(self):
        return self.unread.get(timeout=60)

    def take(self, count):
        return [self.next() for _ in range(count)]

    def hang(self, _call):
        """An `answer` that comes only once `released` is set."""
        self.released.wait()
        return 200

    def answer_in_turn(self, *answers):
        """After those, 200."""
        remaining = iter(answers)
        self.answer = lambda _call: next(remaining, 200)

    def __enter__(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()


def follow(link, server):
    """Gives the status and the text of an unsigned GET, as a browser would make it."""
    assert link.startswith(f"{server.url}/")
    try:
        answer = urllib.request.urlopen(link, context=server.certificate and server.tls())
    except urllib.error.HTTPError as refusal:
        answer = refusal
    return answer.status, answer.read().decode()


def retry_policy(retries, at_once=0, seconds=1, **more):
    delays = {"minDelayTarget": seconds, "maxDelayTarget": seconds}
    return {**delays, "numRetries": retries, "numNoDelayRetries": at_once, **more}


def retrying(*arguments, **more):
    """A subscription's DeliveryPolicy."""
    return {"healthyRetryPolicy": retry_policy(*arguments, **more)}


def subscribe_listener(topic, listener, url=None, **attributes):
    """Subscribes and confirms. The listener then forgets the confirmation."""
    subscription = topic.subscribe(url or listener.url, **attributes)
    confirmation = listener.next()
    topic.sns.confirm_subscription(TopicArn=topic.arn, Token=confirmation.envelope["Token"])
    listener.confirmations.add(confirmation.body)
    listener.calls.clear()
    return subscription
