"""A managed key works on every node once it is created, and on none once it is revoked."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.admin import Admin, AdminError
from harness.cluster import Cluster
from harness.guarded import master_key_line
from harness.managed_keys import (
    SignedPoll,
    create_key,
    key_flags,
    key_states,
    master_key_flags,
    queue_as,
    subscriber,
    wait_for_polls,
)
from harness.oci_sdk import Oci
from harness.postgres import Postgres
from harness.queues import Queue, refused, wait_for
from harness.sdk import sqs_as


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path, *key_flags(tmp_path), "--shards", "3") as running:
        Queue.create(sqs_as(running), "jobs")
        yield running


def test_every_node_follows_at_once(cluster):
    first, _, last = cluster.nodes
    key = create_key(Admin(first), "worker", receive=["jobs"])
    queue_id = Oci(last, "worker").find_queue("jobs").id
    waiting = [SignedPoll(node, key, "jobs") for node in cluster.nodes]
    waiting += [subscriber(node, key, queue_id) for node in cluster.nodes]
    wait_for_polls(first, "jobs", 6)

    Admin(last).call("DELETE", "/keys/worker")
    jobs = Queue(sqs_as(first), "jobs")
    jobs.send("private")
    for node in cluster.nodes:
        with refused("InvalidClientTokenId", status=403):
            queue_as(node, key, "jobs").receive()
    assert not [each for each in waiting if "private" in each.complaint()]
    assert jobs.receive_one(WaitTimeSeconds=10)["Attributes"]["ApproximateReceiveCount"] == "1"


def test_a_node_that_was_frozen_through_a_revocation_does_not_honour_the_key(cluster):
    first, _, frozen = cluster.nodes
    key = create_key(Admin(first), "worker", send=["jobs"])
    queue_as(frozen, key, "jobs").send()
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        Admin(first).call("DELETE", "/keys/worker")
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    with refused("InvalidClientTokenId", status=403):
        queue_as(frozen, key, "jobs").send()


def test_keys_outlast_a_new_master_key_and_every_node(cluster, tmp_path):
    key = create_key(Admin(cluster), "shop", send=["jobs"])
    masters, new = tmp_path / "master.keys", master_key_line()
    masters.write_text(new + masters.read_text())
    for node in cluster.nodes:
        node.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "keys moved to" in cluster.output)
    masters.write_text(new)
    cluster.stop()
    for node in cluster.start().nodes:
        queue_as(node, key, "jobs").send()


def test_of_those_who_race_to_create_the_first_key_only_one_does(tmp_path):
    with Cluster(tmp_path, *master_key_flags(tmp_path), "--shards", "3") as cluster, ThreadPoolExecutor() as pool:
        wait_for(lambda: cluster.output.count("encryption is on") == 3)
        body = {"grants": {"manage": ["*"]}}
        races = [pool.submit(Admin(node, None).call, "POST", "/keys", body) for node in cluster.nodes]
        [winner] = [race.result() for race in races if not race.exception()]
        assert sorted(race.exception().status for race in races if race.exception()) == [403, 403]
        assert key_states(Admin(cluster, winner["id"], winner["secret"])) == {winner["id"]: "active"}


def test_without_its_database_a_node_trusts_only_the_config_files_keys(tmp_path):
    with Postgres() as postgres, Cluster(tmp_path, *key_flags(tmp_path), store=postgres.url()) as cluster:
        node = cluster.nodes[0]
        managed = Admin(node, *create_key(Admin(node), "root", manage=["*"]))

        def status():
            try:
                managed.get("/server")
            except AdminError as error:
                return error.status
            return 200

        postgres.stop()
        try:
            wait_for(lambda: status() == 503)
            assert len(Admin(node).get("/nodes")["nodes"]) == 3
        finally:
            postgres.start()
        wait_for(lambda: status() == 200)


def test_a_grant_on_channels_holds_through_every_node(cluster):
    jobs = Queue.create(sqs_as(cluster), "spread", Partitions=3)
    key = create_key(Admin(cluster.nodes[0]), "acme", receive=["spread~acme/*"])
    jobs.channel("rival/1").send()
    rivals = jobs.channel("rival/1").receive_one(VisibilityTimeout=600)
    for node in cluster.nodes:
        acme = queue_as(node, key, "spread")
        jobs.channel("acme/1").send()
        acme.delete(acme.channel("acme/*").receive_one())
        with refused("AccessDenied", status=403):
            acme.delete(rivals)
    assert jobs.counts() == (0, 1, 0)
