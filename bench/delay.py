"""Makes a local PostgreSQL seem far away, by relaying its socket with a delay."""

import queue
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

SOCKET_NAME = ".s.PGSQL.5432"
CHUNK_BYTES = 1 << 20


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, daemon=True).start()


def relay(source: socket.socket, target: socket.socket, seconds: float) -> None:
    """Reading never waits for writing, so the delay does not limit the bytes a second."""
    under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def read() -> None:
        with suppress(OSError):
            while chunk := source.recv(CHUNK_BYTES):
                under_way.put((time.monotonic() + seconds, chunk))
        under_way.put((0, b""))

    def write() -> None:
        with suppress(OSError):
            while (next_up := under_way.get())[1]:
                if (early := next_up[0] - time.monotonic()) > 0:
                    time.sleep(early)
                target.sendall(next_up[1])
            target.shutdown(socket.SHUT_WR)

    in_background(read)
    in_background(write)


@contextmanager
def delayed(store: str, round_trip_millis: float) -> Iterator[str]:
    """Gives a connection string for the same database, with this much more for each round trip."""
    if round_trip_millis == 0:
        yield store
        return
    [database_directory] = parse_qs(urlsplit(store).query)["host"]
    with tempfile.TemporaryDirectory(prefix="bench-") as directory, socket.socket(socket.AF_UNIX) as listener:

        def accept() -> None:
            with suppress(OSError):
                while True:
                    client, database = listener.accept()[0], socket.socket(socket.AF_UNIX)
                    database.connect(f"{database_directory}/{SOCKET_NAME}")
                    relay(client, database, round_trip_millis / 2000)
                    relay(database, client, round_trip_millis / 2000)

        listener.bind(f"{directory}/{SOCKET_NAME}")
        listener.listen()
        in_background(accept)
        try:
            yield store.replace(database_directory, directory)
        finally:
            listener.shutdown(socket.SHUT_RDWR)
