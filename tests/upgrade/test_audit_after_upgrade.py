"""The last release knows neither the audit trail nor a queue's history, so both wait for `sluice cluster upgrade`."""

from harness.admin import Admin
from harness.cluster import Cluster
from harness.commands import Sluice
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.upgrades import NEW, OLD, upgrade


def test_a_cluster_works_without_recording_until_the_upgrade(tmp_path):
    with Cluster(tmp_path, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        jobs = Queue.create(sqs_client(new.url), "jobs", Partitions=12)
        jobs.send_all(range(20))
        jobs.sqs.purge_queue(QueueUrl=jobs.url)
        assert jobs.counts() == (0, 0, 0)
        for command in ("audit", "history"):
            assert "sluice cluster upgrade" in Sluice(new)(command, "jobs", status=1)

        cluster.replace(old, NEW)
        upgrade(cluster.store)
        jobs.set(DelaySeconds=1)
        for node in cluster.nodes:
            assert [each["action"] for each in Admin(node).get("/audit")["entries"]] == ["change-queue"]
            assert Admin(node).get("/queues/jobs/history")["stepMillis"] == 60_000
