"""A node outlives whatever a faulty member of its cluster sends it."""

import pytest
from harness.cluster import Cluster
from harness.peers import MALFORMED_COMMANDS, Peer
from harness.postgres import run_sql
from harness.queues import Queue, bodies
from harness.sdk import sqs_client
from harness.server import BINARY

JOBS = "shard: 0 partition: 64"  # The first queue of a cluster.
REFUSED = "outcome: UNAVAILABLE"


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, "--takeover-millis", "30000", binaries=[BINARY]) as running:
        yield running


@pytest.fixture
def jobs(cluster):
    queue = Queue.create(sqs_client(cluster.url), "jobs")
    queue.channel("a").send("kept")
    return queue


@pytest.fixture
def peer(cluster, jobs):
    row = run_sql(cluster.store, "SELECT peer_address, id, encode(secret, 'hex') FROM sluice.nodes, sluice.cluster")
    address, node_id, secret = row.split("|")
    with Peer(address, node_id, bytes.fromhex(secret)) as connected:
        assert "ready: 1" in connected.call(f"{JOBS} count {{ }}")
        yield connected


def test_a_malformed_call_is_refused_and_changes_nothing(cluster, jobs, peer):
    misplaced = [f"{place} purge {{ selectors {{ }} }}" for place in ("shard: 256 partition: 64", "partition: 65")]
    for command in [f"{JOBS} {command}" for command in MALFORMED_COMMANDS] + misplaced:
        assert REFUSED in peer.call(command), command
    assert "Another node sent a malformed call" in cluster.output
    assert jobs.counts() == (1, 0, 0)
    assert bodies(jobs.receive()) == ["kept"]


def test_bytes_that_are_no_call_end_only_their_connection(jobs, peer):
    peer.write(b"\xff" * 20)
    assert peer.read() == b""
    assert bodies(jobs.receive()) == ["kept"]
