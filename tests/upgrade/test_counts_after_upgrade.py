"""The last release does not know how to count messages by age, so it is never asked to."""

import pytest
from harness.admin import Admin, AdminError
from harness.cluster import Cluster
from harness.queues import Queue, wait_for
from harness.sdk import sqs_client
from harness.upgrades import NEW, OLD, upgrade


def test_counting_by_age_waits_for_the_upgrade(tmp_path):
    with Cluster(tmp_path, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        Queue.create(sqs_client(old.url), "jobs").send()
        admin, one = Admin(new), {"counts": [{"queue": "jobs", "messages": 1}]}
        assert admin.get("/queues/jobs/counts") == one
        with pytest.raises(AdminError, match="needs format level 2"):
            admin.get("/queues/jobs/counts", olderThan=1)
        cluster.replace(old, NEW)
        upgrade(cluster.store)
        wait_for(lambda: admin.get("/queues/jobs/counts", olderThan=1) == one)
