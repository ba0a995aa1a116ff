"""Any node serves any request, and sees at once what another has acknowledged."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.admin import Admin
from harness.cluster import Cluster
from harness.polls import ParkedPoll
from harness.queues import NO_SUCH_QUEUE, Queue, bodies, refused
from harness.sdk import sqs_client
from harness.server import run_sluice
from harness.wire import Wire


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def on_each_node(cluster, name):
    """Creates a queue, and gives it as each node serves it."""
    return lambda **attributes: [Queue.create(sqs_client(node.url), name, **attributes) for node in cluster.nodes]


def test_a_poll_on_one_node_wakes_for_a_send_to_any_partition_on_another(on_each_node):
    polled, sent, deleted = on_each_node(Partitions=12)
    for channel in range(24):
        poll = ParkedPoll(polled)
        sent.channel(channel).send(str(channel))
        [message] = poll.messages()
        assert message["Body"] == str(channel)
        deleted.delete(message)
    assert polled.counts() == (0, 0, 0)


def test_a_poll_whose_client_hung_up_takes_nothing_from_another_node(on_each_node):
    queues = on_each_node()
    for queue in queues:
        ParkedPoll(queue).hang_up()
    queues[0].send()
    assert queues[1].receive_one()["Attributes"]["ApproximateReceiveCount"] == "1"


def test_rules_purges_and_deletes_hold_on_every_node_once_acknowledged(on_each_node):
    first, second, third = on_each_node(Partitions=12, ShortPollSample=12)
    for channel in range(10):
        first.channel(f"c{channel}").send(str(channel))
    second.channel("c*").set(Paused="true")
    assert third.receive() == []
    third.channel("c3").set(Paused="false")
    assert bodies(first.receive()) == ["3"]
    first.sqs.purge_queue(QueueUrl=first.url)
    assert second.counts() == (0, 0, 0)
    second.sqs.delete_queue(QueueUrl=second.url)
    with refused(NO_SUCH_QUEUE):
        third.sqs.get_queue_url(QueueName=third.url.rpartition("/")[2])


def test_racing_changes_on_all_nodes_are_all_kept_while_the_catalog_changes_segments(cluster, name):
    policy = {"Statement": [{"Sid": "x" * 7000, "Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage"}]}
    shared = Wire(cluster.port).call("CreateQueue", QueueName=name, Attributes={"Policy": json.dumps(policy)})

    def change(node):
        wire = Wire(node.port)
        for step in range(60):
            wire.call("TagQueue", **shared, Tags={f"{node.port}-{step % 10}": str(step)})

    with ThreadPoolExecutor() as pool:
        list(pool.map(change, cluster.nodes))
    expected = {f"{node.port}-{step % 10}": str(step) for node in cluster.nodes for step in range(60)}
    for node in cluster.nodes:
        assert Wire(node.port).call("ListQueueTags", **shared)["Tags"] == expected


def test_status_lists_each_node_with_its_share_of_the_shards(cluster):
    heading, *rows = run_sluice("cluster", "status", "--store", cluster.store).stdout.splitlines()
    assert heading.split() == ["NODE", "PEER", "ADDRESS", "STATE", "HEARTBEAT", "SHARDS"]
    assert [row.split()[0:3:2] for row in rows] == [[f"127.0.0.1:{node.port}", "serving"] for node in cluster.nodes]
    shards = [row.partition("ago")[2].split() for row in rows]
    assert [len(owned) for owned in shards] == [4, 4, 4]
    assert sorted(int(shard) for owned in shards for shard in owned) == list(range(12))


def test_purges_through_all_nodes_at_once_are_in_the_audit_trail_of_each(cluster, on_each_node, name):
    replies = on_each_node(Partitions=3)

    def abandon(number):
        channel = replies[number % 3].channel(f"reply-{number}")
        channel.send()
        channel.sqs.delete_queue(QueueUrl=channel.url)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(abandon, range(30)))
    first, *others = [Admin(node).get("/audit", queue=name)["entries"] for node in cluster.nodes]
    assert others == [first, first]
    assert sorted(each["channel"] for each in first[:-1]) == sorted(f"reply-{number}" for number in range(30))
    assert {Admin(node).get(f"/queues/{name}/history")["stepMillis"] for node in cluster.nodes} == {60_000}
