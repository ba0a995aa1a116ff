"""Times a send until a parked poll's answer, at a fixed rate, beside the disk's own sync at that rate."""

import argparse
import contextlib
import gc
import json
import select
import socket
import statistics
import time
from collections.abc import Iterator

from client import Client
from disk import committing
from servers import HOST, Failure, option_parser, run, serving, sluice

CONNECTIONS = 16
READ_BYTES = 1 << 16


def ticks(options: argparse.Namespace) -> Iterator[float]:
    """Yields each time that is due, once it has come. Timing from it makes a stall count against all it held up."""
    began = time.monotonic()
    for index in range(int(options.rate * options.duration)):
        due = began + index / options.rate
        time.sleep(max(0, due - time.monotonic()))
        yield due


def disk_syncs(options: argparse.Namespace) -> list[float]:
    """Each sync serves every write that was due when it began, as a group commit does."""
    waits, synced_for, ended = [], 0.0, 0.0
    with committing(options.directory) as commit:
        for due in ticks(options):
            if due > synced_for:
                synced_for = time.monotonic()
                commit()
                ended = time.monotonic()
            waits.append(ended - due)
    return waits


def hand_overs(port: int, options: argparse.Namespace) -> list[float]:
    """One thread on bare sockets: a second would add the interpreter's own hand-overs, of up to 5 ms."""
    waits: list[float] = []
    receive = Client.encode("ReceiveMessage", QueueUrl="wake", WaitTimeSeconds=20)
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_connection((HOST, port))) for _ in range(2 * CONNECTIONS)]
        senders, consumers = sockets[:CONNECTIONS], set(sockets[CONNECTIONS:])
        senders[0].sendall(Client.encode("CreateQueue", QueueName="wake"))
        senders[0].recv(READ_BYTES)
        for consumer in consumers:
            consumer.sendall(receive)

        def answer(consumer: socket.socket, response: bytes) -> None:
            if messages := json.loads(response.partition(b"\r\n\r\n")[2]).get("Messages"):
                waits.append(time.monotonic() - float(messages[0]["Body"]))
                handle = messages[0]["ReceiptHandle"]
                consumer.sendall(Client.encode("DeleteMessage", QueueUrl="wake", ReceiptHandle=handle))
            else:
                consumer.sendall(receive)

        sent, total, began = 0, int(options.rate * options.duration), time.monotonic() + 0.2
        while len(waits) < total:
            due = began + sent / options.rate
            if sent < total and time.monotonic() >= due:
                request = Client.encode("SendMessage", QueueUrl="wake", MessageBody=f"{due:<1024}")
                senders[sent % CONNECTIONS].sendall(request)
                sent += 1
                continue
            if time.monotonic() > due + 30:
                raise Failure(f"Only {len(waits)} of {total} messages arrived")
            for ready in select.select(sockets, [], [], max(0, due - time.monotonic()) if sent < total else 1)[0]:
                if not (response := ready.recv(READ_BYTES)).startswith(b"HTTP/1.1 200"):
                    raise Failure(f"A call was refused: {response!r}")
                if ready in consumers:
                    answer(ready, response)
    return waits


def main() -> None:
    parser = option_parser(__doc__)
    parser.add_argument("--rate", type=float, default=1000, help="messages a second")
    parser.add_argument("--duration", type=float, default=2, help="seconds in each measurement")
    parser.add_argument("--rounds", type=int, default=15, help="measurements of each")
    options = parser.parse_args()
    gc.disable()
    disk, server = [], []
    with serving(sluice(options.binary), options.directory) as running:
        for _ in range(options.rounds):
            disk.append(statistics.quantiles(disk_syncs(options), n=100))
            server.append(statistics.quantiles(hand_overs(running.port, options), n=100))
    print("| From when it was due | p50, ms | p99, ms | Range of p99 |\n|---|---|---|---|")
    for name, rounds in {"The disk's write and sync": disk, "A parked poll's answer": server}.items():
        p50, p99 = (statistics.median(each[at] for each in rounds) * 1000 for at in (49, 98))
        tails = sorted(each[98] * 1000 for each in rounds)
        print(f"| {name} | {p50:.2f} | {p99:.2f} | {tails[0]:.2f} to {tails[-1]:.2f} |")


if __name__ == "__main__":
    run(main)
