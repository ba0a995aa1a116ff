"""Several nodes on one database, which together stand in for a Server."""

import atexit
import contextlib
import functools
import json
import subprocess
import uuid
from pathlib import Path

from harness.balancer import Balancer
from harness.postgres import Postgres
from harness.queues import wait_for
from harness.server import BINARY, Server


@functools.cache
def shared_postgres():
    """For tests that do nothing to the database itself. No power fails here, so it need not sync."""
    postgres = Postgres("-F", "--max_connections=300").start()
    atexit.register(postgres.__exit__)
    return postgres


def new_store():
    database = f"d{uuid.uuid4().hex}"
    shared_postgres().sql(f"CREATE DATABASE {database}")
    return shared_postgres().url(database)


def as_node(server, store):
    """Has a Server that is yet to start join a cluster, instead of keeping a data directory."""
    server.flags[:2] = ["--store", store]
    return server


class Cluster:
    certificate = None
    trust = {}

    def __init__(self, directory, *flags, memory=False, store=None, binaries=(BINARY,) * 3):
        self.store = store or new_store()
        self.nodes = []
        for index, binary in enumerate(binaries):
            home = Path(directory) / f"node-{index}"
            home.mkdir(exist_ok=True)
            self.nodes.append(as_node(Server(home, *flags, binary=binary), self.store))
        self.balancer = Balancer(self.nodes)
        self.port = self.balancer.port
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def stomp_port(self):
        return self.nodes[0].stomp_port

    @property
    def output(self):
        return "\n".join(node.output for node in self.nodes)

    def running(self):
        return [node for node in self.nodes if node.process]

    def status(self):
        command = [BINARY, "cluster", "status", "--json", "--store", self.store]
        return json.loads(subprocess.run(command, capture_output=True).stdout or "null")

    def shards_of(self, node):
        entries = [entry for entry in self.status()["nodes"] if entry["address"] == node.address]
        return [shard for entry in entries for shard in entry["shards"]]

    def owner_of(self, shard):
        return next(node for node in self.running() if shard in self.shards_of(node))

    def settle(self, nodes=None):
        """Waits until these nodes, or all that run, share every shard evenly."""
        addresses = sorted(node.address for node in nodes or self.running())

        def settled():
            if not (status := self.status()):
                return False
            serving = [node for node in status["nodes"] if node["state"] == "serving"]
            counts = [len(node["shards"]) for node in serving]
            all_there = sorted(node["address"] for node in serving) == addresses
            return all_there and sum(counts) == status["shard_count"] and max(counts) - min(counts) <= 1

        try:
            wait_for(settled)
        except AssertionError:
            raise AssertionError(f"{addresses} did not settle: {self.status()}\n{self.output}") from None

    def start(self):
        for node in self.nodes:
            node.start()
        self.settle()
        return self

    def replace(self, node, binary):
        """One step of a rolling upgrade: the node stops cleanly, and comes back as another version."""
        node.stop()
        node.binary = binary
        node.start()
        self.settle()

    def stop(self):
        with contextlib.ExitStack() as each:
            for node in self.running():
                each.callback(node.stop)

    def kill(self):
        for node in self.running():
            node.kill()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.stop()
        self.balancer.close()
