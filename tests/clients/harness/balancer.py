"""A load balancer that sends each request to the next node, even on a connection that is kept alive."""

import contextlib
import itertools
import select
import socket
import threading


class Balancer:
    """It parses nothing: a request begins with the client's first bytes after an answer."""

    def __init__(self, nodes):
        self.nodes = nodes
        self.turns = itertools.count()
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=[self.listener.accept()[0]], daemon=True).start()

    def connect(self):
        """Skips the nodes that are down."""
        first = next(self.turns)
        for turn in range(first, first + len(self.nodes)):
            node = self.nodes[turn % len(self.nodes)]
            with contextlib.suppress(ConnectionError):
                return without_delay(socket.create_connection((node.host, node.port)))
        raise ConnectionRefusedError

    def relay(self, client):
        node, answered = None, True
        with without_delay(client), contextlib.suppress(OSError):
            sources = [client]
            while True:
                poll = select.poll()
                for source in sources + ([node] if node else []):
                    poll.register(source, select.POLLIN)
                if client.fileno() not in dict(poll.poll()):
                    if not (data := node.recv(1 << 16)):
                        break
                    answered = not data.startswith(b"HTTP/1.1 100")
                    client.sendall(data)
                elif data := client.recv(1 << 16):
                    if answered:
                        if node:
                            node.close()
                        node, answered = self.connect(), False
                    node.sendall(data)
                elif node:
                    node.shutdown(socket.SHUT_WR)
                    sources = []
                else:
                    break
        if node:
            node.close()


def without_delay(connection):
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection
