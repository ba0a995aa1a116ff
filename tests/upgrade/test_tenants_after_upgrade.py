"""The last release would ignore the attributes of tenants, so none is set before `sluice cluster upgrade`."""

from harness.cluster import Cluster
from harness.queues import Queue, refused
from harness.sdk import sqs_client
from harness.upgrades import NEW, OLD, upgrade

CHANGES = [
    ("jobs", {"ChannelSeparator": "/"}),
    ("jobs", {"RetryDelayMinSeconds": "1", "RetryDelayMaxSeconds": "2"}),
    ("jobs~free/", {"Priority": "1"}),
    ("jobs~free/", {"MaxSendsPerSecond": "5"}),
]


def test_the_attributes_of_tenants_wait_for_the_upgrade(tmp_path):
    with Cluster(tmp_path, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        Queue.create(sqs_client(old.url), "jobs")
        sqs = sqs_client(new.url)
        for name, attributes in CHANGES:
            with refused("InvalidAttributeValue", f"{next(iter(attributes))} needs format level 2"):
                Queue(sqs, name).set(**attributes)
        cluster.replace(old, NEW)
        upgrade(cluster.store)
        for name, attributes in CHANGES:
            Queue(sqs, name).set(**attributes)
            assert Queue(sqs_client(old.url), name).attributes(*attributes) == attributes
