"""Speaks to a node as another node of its cluster does. The fuzzer's seeds use it too, so it needs no package."""

import hmac
import os
import socket
import struct
import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[3] / "src"

# Each breaks a rule that shards count on.
MALFORMED_COMMANDS = [
    'send { entries { body: "x" deduplication_key: "short" } }',
    'send { entries { channel: "no body" } }',
    'receive { limit: 1 attempt_key: "short" }',
    "receive { limit: 0 wait_millis: 1 }",
    'purge { selectors { kind: ANY text: "b" } }',
    "count { selector { kind: 7 } }",
    "settle { action: 9 entries { sequence: 1 } }",
    "settle { entries { sequence: 1 received_at: -9223372036854775808 } }",
    'import { source_shard: 300 entries { number: 1 partition: 64 body: "x" } }',
    'import { entries { number: 1 partition: 65 body: "x" } }',
    "peek { limit: 4000000000 }",
]


def protoc(verb, message, given):
    command = ["protoc", f"--{verb}=sluice.pb.{message}", "schema/wire/peers.proto"]
    return subprocess.run(command, input=given, cwd=SOURCES, check=True, stdout=subprocess.PIPE).stdout


def encode(message, text):
    return protoc("encode", message, text.encode())


def quoted(data):
    return '"' + "".join(f"\\x{byte:02x}" for byte in data) + '"'


class Peer:
    def __init__(self, address, node_id, secret):
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), timeout=60)
        self.input = self.socket.makefile("rb")
        nonce = os.urandom(16)
        self.write(encode("Greeting", f"protocol: 1 nonce: {quoted(nonce)}"))
        theirs = self.read()[4:20]  # After the protocol's two bytes, and the nonce's tag and length.
        proof = hmac.digest(secret, f"caller {node_id} ".encode() + nonce + theirs, "sha256")
        self.write(encode("Greeting", f"proof: {quoted(proof)}"))

    def write(self, message):
        self.socket.sendall(struct.pack("<I", len(message)) + message)

    def read(self):
        """Empty once the node has closed the connection."""
        length = self.input.read(4)
        return length and self.input.read(*struct.unpack("<I", length))

    def call(self, command):
        """Takes a Command and gives the PeerAnswer, both as text."""
        self.write(encode("PeerCall", f"id: 1 command {{ {command} }}"))
        return protoc("decode", "PeerAnswer", self.read()).decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()
