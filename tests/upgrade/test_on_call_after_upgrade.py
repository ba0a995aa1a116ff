"""The last release would move a whole queue for a redrive of one channel, so the work on call waits for the upgrade."""

from harness.cluster import Cluster
from harness.commands import Sluice
from harness.queues import Queue, redrive_policy
from harness.sdk import sqs_client
from harness.upgrades import NEW, OLD, upgrade


def test_finding_and_acting_wait_for_the_upgrade(tmp_path):
    with Cluster(tmp_path, binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        sqs, sluice = sqs_client(old.url), Sluice(new)
        dead = Queue.create(sqs, "dead")
        jobs = Queue.create(sqs, "jobs", RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
        ids = {channel: jobs.send(channel, MessageGroupId=channel)["MessageId"] for channel in "abcd"}
        assert [len(jobs.receive()) for _ in range(2)] == [4, 0]
        commands = [
            ["peek", "dead", "--contains", "a"],
            ["peek", "dead", "--channel", "a*"],
            ["explain", "dead"],
            ["release", "dead", "--channel", "a"],
            ["redrive", "dead", "--channel", "a"],
            ["redrive", "dead", "--id", ids["b"]],
            ["remove", "dead", "--id", ids["c"], "--yes"],
        ]
        for command in commands:
            assert "sluice cluster upgrade" in sluice(*command, status=1)
        assert len(sluice.json("peek", "dead", "--full")) == 4

        cluster.replace(old, NEW)
        upgrade(cluster.store)
        for command in commands:
            sluice(*command)
        assert [[each["body"] for each in sluice.json("peek", name)] for name in ["jobs", "dead"]] == [
            ["a", "b"],
            ["d"],
        ]
