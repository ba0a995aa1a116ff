"""After `sluice cluster upgrade`, a node of the last release can neither start, rejoin nor write."""

import contextlib
import http.client
import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.cluster import Cluster
from harness.formats import NEWEST_LEVEL
from harness.postgres import SqlError, dump, run_sql
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import run_sluice
from harness.upgrades import NEW, OLD, OLD_LEVEL, upgrade

SHARDS = 2
FLAGS = ["--shards", str(SHARDS)]
REFUSAL = f"format level {NEWEST_LEVEL}"

# Every statement with which release 1 writes, as in its src/postgres, and arguments that would let it succeed.
WRITES = {
    "join": (
        "INSERT INTO sluice.nodes (id, address, peer_address, takeover_millis) SELECT $1, $2, $3, $4 "
        "WHERE sluice.begin_write()",
        "1, '127.0.0.1:1', '127.0.0.1:1', 3000",
    ),
    "heartbeat": (
        "UPDATE sluice.nodes SET beats = beats + 1, seen_at = now(), wants_shards = $2 <> 0, catalog_version = $3, "
        "cut_from = string_to_array($4, ',')::bigint[] WHERE sluice.begin_write() AND id = $1 RETURNING id",
        "{node}, 1, 1, ''",
    ),
    "evict": ("DELETE FROM sluice.nodes WHERE sluice.begin_write() AND id = $1 AND beats = $2", "{node}, {beats}"),
    "leave": ("DELETE FROM sluice.nodes WHERE sluice.begin_write() AND id = $1", "{node}"),
    "takeover": (
        "SELECT sluice.take_over($1, $2, $3, $4, $5, $6)",
        "'shard-0', '{token}', {last_frame}, '{last_hash}', 1, {node}",
    ),
    "append": (
        "SELECT sluice.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
        "'shard-0', '{token}', {last_frame}, '{last_hash}', 1, {last_segment}, 1, 1000000, 1, '', '', ''",
    ),
    "trim": ("SELECT sluice.trim($1, $2, $3, $4, $5)", "'shard-0', '{token}', {last_frame}, '{last_hash}', 1"),
    "give up": (
        "UPDATE sluice.logs SET node = 0, token = $3 WHERE sluice.begin_write() AND name = $1 AND node = $2",
        "'shard-0', {node}, 1",
    ),
}


def attempt(store, write):
    """Runs one of WRITES as the owner of shard 0, and undoes it. Gives the error, if there is one."""
    owner = "SELECT to_json(owner) FROM (SELECT * FROM sluice.logs JOIN sluice.nodes ON id = node) AS owner"
    row = json.loads(run_sql(store, f"{owner} WHERE name = 'shard-0'"))
    statement, arguments = WRITES[write]
    try:
        run_sql(store, f"BEGIN; PREPARE old AS {statement}; EXECUTE old({arguments.format(**row)}); ROLLBACK")
    except SqlError as error:
        return str(error)


def test_the_database_refuses_each_of_its_writes(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD]) as cluster:
        cluster.replace(cluster.nodes[0], NEW)
        Queue.create(sqs_client(cluster.url), "first").send()
        assert {write: attempt(cluster.store, write) for write in WRITES} == dict.fromkeys(WRITES)
        upgrade(cluster.store)
        cluster.kill()  # Its rows stay, and no longer change under the attempts.
        assert [write for write in WRITES if REFUSAL not in (attempt(cluster.store, write) or "")] == []


def test_it_cannot_start(tmp_path):
    with Cluster(tmp_path, *FLAGS, binaries=[OLD]) as cluster:
        Queue.create(sqs_client(cluster.url), "jobs").send()
    upgrade(cluster.store)
    before = dump(cluster.store)
    refusal = run_sluice("serve", "--listen", "127.0.0.1:0", "--store", cluster.store, status=1, binary=OLD).stderr
    assert f"version {NEWEST_LEVEL} of the schema, and this sluice knows only version {OLD_LEVEL}" in refusal
    assert dump(cluster.store) == before


def changes_to(queue):
    """A call for each way to change a queue that holds one ready message. It leases another to do so."""
    queue.send_all(["leased", "ready"])
    receipt = queue.receive_one(VisibilityTimeout=3600)["ReceiptHandle"]
    calls = {
        "SendMessage": {"MessageBody": "through the old node"},
        "ReceiveMessage": {"VisibilityTimeout": 3600},
        "DeleteMessage": {"ReceiptHandle": receipt},
        "PurgeQueue": {},
        "TagQueue": {"Tags": {"through": "the old node"}},
        "DeleteQueue": {},
    }
    return [(action, {"QueueUrl": queue.url, **parameters}) for action, parameters in calls.items()]


def begin_call(node, action, parameters):
    """The kernel accepts the request even while the node is paused."""
    connection = http.client.HTTPConnection(node.host, node.port, timeout=60)
    headers = {"X-Amz-Target": f"AmazonSQS.{action}", "Content-Type": "application/x-amz-json-1.0"}
    connection.request("POST", "/", json.dumps(parameters), headers)
    return connection


def status_of(connection):
    with contextlib.closing(connection):
        return connection.getresponse().status


def listed(store):
    return run_sql(store, "SELECT address FROM sluice.nodes").split()


@pytest.mark.parametrize("binaries", [[OLD], [OLD, NEW]], ids=["alone", "beside_a_new_node"])
def test_paused_through_the_upgrade_it_never_rejoins_and_acknowledges_nothing(tmp_path, binaries):
    with Cluster(tmp_path, *FLAGS, binaries=binaries) as cluster:
        old = cluster.nodes[0]
        # One on each shard, so that the old node has calls to serve itself and calls to pass on.
        queues = [Queue.create(sqs_client(old.url), f"q{shard}") for shard in range(SHARDS)]
        calls = [("CreateQueue", {"QueueName": "late"}), *(call for queue in queues for call in changes_to(queue))]

        old.process.send_signal(signal.SIGSTOP)
        try:
            upgrade(cluster.store)
            assert old.address not in listed(cluster.store)
            # These race with its first heartbeat. The second round comes after it has been refused.
            connections = [begin_call(old, *call) for call in calls]
            old.process.send_signal(signal.SIGCONT)
            wait_for(lambda: REFUSAL in old.output)
            connections += [begin_call(old, *call) for call in calls]
            with ThreadPoolExecutor(1) as pool:
                statuses = pool.submit(lambda: [status_of(connection) for connection in connections])
                wait_for(lambda: old.address in listed(cluster.store) or statuses.done())
                assert old.address not in listed(cluster.store)
            assert statuses.result() == [503] * len(connections)
        finally:
            old.kill()

        old.binary = NEW
        old.start()
        cluster.settle()
        sqs = sqs_client(old.url)
        assert sqs.list_queues()["QueueUrls"] == [queue.url for queue in queues]
        for queue in (Queue(sqs, queue.url) for queue in queues):
            assert not sqs.list_queue_tags(QueueUrl=queue.url).get("Tags")
            assert queue.counts() == (1, 1, 0)
            assert bodies(queue.receive()) == ["ready"]
