"""The last release would ignore a managed key, so none is made before `sluice cluster upgrade`."""

import pytest
from harness.admin import Admin, AdminError
from harness.cluster import Cluster
from harness.managed_keys import create_key, key_flags, queue_as
from harness.queues import Queue
from harness.sdk import sqs_as
from harness.upgrades import NEW, OLD, upgrade


def test_a_managed_key_waits_for_the_upgrade(tmp_path):
    with Cluster(tmp_path, *key_flags(tmp_path), binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        Queue.create(sqs_as(old), "jobs")
        with pytest.raises(AdminError, match=r"A managed key needs format level 2.*sluice cluster upgrade"):
            create_key(Admin(new), "shop", send=["jobs"])
        cluster.replace(old, NEW)
        upgrade(cluster.store)
        key = create_key(Admin(new), "shop", send=["jobs"])
        for node in cluster.nodes:
            queue_as(node, key, "jobs").send()
