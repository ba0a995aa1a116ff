"""The rules whose shortest setting is a minute, on the real clock."""

import time

import pytest
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.server import Server


@pytest.mark.parametrize("protocol", ["json", "query"])
def test_retention_and_both_cooldowns_end_after_a_minute(tmp_path, protocol):
    with Server(tmp_path, "--aws-cooldowns") as server:
        sqs = sqs_client(server.url, protocol)
        sqs.delete_queue(QueueUrl=Queue.create(sqs, "deleted").url)
        queue = Queue.create(sqs, "brief", VisibilityTimeout=600)
        sqs.purge_queue(QueueUrl=queue.url)
        for delay in [0, 0, 900]:
            queue.send(DelaySeconds=delay)
        held = queue.receive_one()
        assert queue.counts() == (1, 1, 1)
        queue.set(MessageRetentionPeriod=60)
        time.sleep(61)

        assert queue.counts() == (0, 0, 0)
        queue.delete(held)
        sqs.purge_queue(QueueUrl=queue.url)
        Queue.create(sqs, "deleted")
