"""New queues go to the shards that hold the fewest partitions."""

import pytest
from harness.admin import Admin
from harness.oci_sdk import Oci
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.server import Server


@pytest.fixture
def four_shards(tmp_path):
    with Server(tmp_path, "--shards", "4") as server:
        yield server


def partitions_by_shard(server):
    return [shard["partitions"] for shard in Admin(server).get("/nodes")["shards"]]


def test_replacing_queues_one_by_one_keeps_the_shards_even(four_shards):
    sqs = sqs_client(four_shards.url)
    old = [Queue.create(sqs, f"old-{index}") for index in range(8)]
    four_shards.crash_and_restart()
    for index, queue in enumerate(old):
        sqs.delete_queue(QueueUrl=queue.url)
        Queue.create(sqs, f"new-{index}")
    assert partitions_by_shard(four_shards) == [2, 2, 2, 2]


def test_partitions_and_hidden_queues_count(four_shards):
    sqs = sqs_client(four_shards.url)
    Oci(four_shards).create_grouped_queue().add_group()
    Queue.create(sqs, "wide", Partitions=3)
    assert partitions_by_shard(four_shards) == [4, 1, 1, 1]
    for index in range(9):
        Queue.create(sqs, f"plain-{index}")
    assert partitions_by_shard(four_shards) == [4, 4, 4, 4]
