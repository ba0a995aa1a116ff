"""The last release would take a topic for a queue, so none is made before `sluice cluster upgrade`."""

import pytest
from botocore.exceptions import ClientError
from harness.cluster import Cluster
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.topics import Topic, sns_client, take_envelope
from harness.upgrades import NEW, OLD, upgrade


def test_a_topic_waits_for_the_upgrade_and_then_delivers_to_an_old_queue(tmp_path, key_flags):
    with Cluster(tmp_path, *key_flags, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        jobs, sns = Queue.create(sqs_client(old.url), "jobs"), sns_client(new.url)
        with pytest.raises(ClientError, match=r"needs format level 2.*sluice cluster upgrade"):
            Topic.create(sns, "orders")
        assert sns.list_topics()["Topics"] == []
        cluster.replace(old, NEW)
        upgrade(cluster.store)
        topic = Topic.create(sns, "orders")
        topic.subscribe(jobs)
        for node in cluster.nodes:
            Topic(sns_client(node.url), topic.arn).publish(node.address)
            assert take_envelope(jobs)["Message"] == node.address
