"""STOMP clients for a loopback server: the unmodified stomp.py, and a bare socket for what it would never send."""

import base64
import queue
import socket
import uuid
from dataclasses import dataclass

import stomp

from harness.guarded import SECRET
from harness.polls import PROMPTLY

LOGIN = {"login": "test/test", "passcode": base64.b64encode(SECRET.encode()).decode()}
CONNECTIONS = {"1.0": stomp.Connection10, "1.1": stomp.Connection11, "1.2": stomp.Connection12}


class Stomp(stomp.ConnectionListener):
    """A connected stomp.py client, and the frames that it has been sent."""

    def __init__(self, server, version="1.2", **options):
        self.version = version
        self.messages, self.answers, self.beats = queue.Queue(), queue.Queue(), queue.Queue()
        self.connection = CONNECTIONS[version]([("127.0.0.1", server.stomp_port)], reconnect_attempts_max=1, **options)
        if server.certificate:
            self.connection.set_ssl([("127.0.0.1", server.stomp_port)], ca_certs=server.certificate)
        self.connection.set_listener("test", self)
        self.connection.connect(LOGIN["login"], LOGIN["passcode"])
        self.connected = self.answers.get(timeout=PROMPTLY)
        assert self.connected.cmd == "CONNECTED", self.connected.body

    def on_connected(self, frame):
        self.answers.put(frame)

    on_receipt = on_error = on_connected

    def on_message(self, frame):
        self.messages.put(frame)

    def on_heartbeat(self):
        self.beats.put(True)

    def confirmed(self, method, *arguments, **headers):
        """Calls a method of stomp.py, and waits for its RECEIPT."""
        receipt = uuid.uuid4().hex
        getattr(self.connection, method)(*arguments, receipt=receipt, **headers)
        answer = self.answers.get(timeout=PROMPTLY)
        assert (answer.cmd, answer.headers["receipt-id"]) == ("RECEIPT", receipt), answer.body

    def send(self, destination, body):
        self.confirmed("send", destination, body)

    def subscribe(self, destination, subscription="s", **headers):
        self.confirmed("subscribe", destination, subscription, "client-individual", **headers)

    def next_message(self):
        return self.messages.get(timeout=PROMPTLY)

    def settle(self, method, message):
        headers = message.headers
        names = {"1.0": ["message-id"], "1.1": ["message-id", "subscription"], "1.2": ["ack"]}[self.version]
        self.confirmed(method, *[headers[name] for name in names])

    def close(self):
        if self.connection.is_connected():
            self.connection.transport.disconnect_socket()


@dataclass
class Frame:
    command: str
    headers: dict
    body: bytes


def frame(command, body=b"", **headers):
    """An underscore in a header's name stands for a hyphen. Nothing is escaped."""
    lines = [command, *(f"{name.replace('_', '-')}:{value}" for name, value in headers.items())]
    return "\n".join(lines).encode() + b"\n\n" + body + b"\0"


class BareStomp:
    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.stomp_port), timeout=PROMPTLY)
        if server.certificate:
            self.socket = server.tls().wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.input = self.socket.makefile("rb")

    def connect(self, **headers):
        self.write(frame("CONNECT", **{"accept_version": "1.2", **LOGIN, **headers}))
        connected = self.read()
        assert connected.command == "CONNECTED", connected
        return connected

    def write(self, *frames):
        self.socket.sendall(b"".join(frames))

    def read(self):
        """The next frame, past any heart-beats, with its headers still escaped. None once the server has closed."""
        while (command := self.input.readline()) == b"\n":
            pass
        if not command:
            return None
        headers = dict(line[:-1].decode().split(":", 1) for line in iter(self.input.readline, b"\n"))
        body = self.input.read(int(headers.get("content-length", 0)))
        assert self.input.read(1) == b"\0"
        return Frame(command[:-1].decode(), headers, body)

    def complaint(self):
        """Expects an ERROR and then the end of the connection."""
        error = self.read()
        assert error.command == "ERROR" and error.headers["message"], error
        assert self.read() is None
        return error.body.decode()

    def close(self):
        self.input.close()
        self.socket.close()
