"""Commits go through Linux's AIO where they can, and are as durable where they cannot."""

import platform
import random
import sys
from pathlib import Path

import pytest
from harness.ledger import Ledger, interrupt_load, work_until_killed
from harness.server import Server
from harness.wire import Wire

CALL_NUMBERS = {"x86_64": {"io_setup": 206, "io_submit": 209}, "aarch64": {"io_setup": 0, "io_submit": 2}}

# Runs a program under a seccomp filter that refuses one system call, as a container's sandbox may.
SANDBOX = """
import ctypes, os, struct, sys
load_number, jump_if_equal, finish, refuse, allow = 0x20, 0x15, 0x06, 0x50001, 0x7FFF0000
steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, int(sys.argv[1])), (finish, 0, 0, refuse), (finish, 0, 0, allow)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
prctl, no_new_privileges, set_seccomp, as_filter = ctypes.CDLL(None).prctl, 38, 22, 2
assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
assert prctl(set_seccomp, as_filter, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


@pytest.mark.parametrize("obstacle", ["--no-aio", "io_setup", "io_submit"])
def test_nothing_is_lost_without_it(tmp_path, obstacle):
    server = Server(tmp_path, *([obstacle] if obstacle.startswith("--") else []))
    if number := [str(each) for name, each in CALL_NUMBERS[platform.machine()].items() if name == obstacle]:
        server.wrapper = [sys.executable, "-c", SANDBOX, *number]
    ledger = Ledger()
    with server:
        queue = Wire(server.port).call("CreateQueue", QueueName="q")["QueueUrl"]
        for _ in range(3):
            ledger.send(Wire(server.port), f"{queue}~first", 1)
        has_context = "[aio]" in Path(f"/proc/{server.process.pid}/maps").read_text()
        assert obstacle == "io_submit" or not has_context

        interrupt_load(ledger, lambda: work_until_killed(ledger, server.port, queue), server.kill, random.Random(1))
        server.start()
        wire = Wire(server.port)
        while ledger.consume(wire, f"{queue}~*"):
            pass
        assert not ledger.sent - ledger.maybe_deleted, "acknowledged sends were lost"
