"""Under a small bound on memory, a subscriber that takes nothing costs the others nothing."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.admin import Admin
from harness.backlogs import deliveries, losses
from harness.listener import ALLOW_LOOPBACK, Listener, retrying, subscribe_listener
from harness.queues import Queue, numbered
from harness.sdk import sqs_client
from harness.server import Server
from harness.topics import Topic, sns_client
from harness.transit import memory
from harness.wire import Wire

BOUND = 64 << 20


@pytest.mark.parametrize(("count", "body_bytes"), [(20_000, 8), (5000, 25_000)], ids=["many", "large"])
def test_blocked_subscribers_stay_within_the_bound_and_another_gets_everything(tmp_path, count, body_bytes):
    with Listener() as listener, Server(tmp_path, f"--memory-bytes={BOUND}", *ALLOW_LOOPBACK) as server:
        sqs, admin, topic = sqs_client(server.url), Admin(server), Topic.create(sns_client(server.url), "orders")
        full = Queue.create(sqs, "full", MaxQueueBytes=body_bytes)
        full.send("x" * body_bytes)
        blocked = [topic.subscribe_raw(full)]
        blocked.append(subscribe_listener(topic, listener, RawMessageDelivery=True, DeliveryPolicy=retrying(100)))
        listener.answer = listener.hang
        healthy = topic.subscribe_raw(Queue.create(sqs, "healthy"))

        def carry(first):
            wire, taken = Wire(server.port), []
            for start in range(first, count, 40):
                wire.publish(topic.arn, [{"Message": str(start + at).ljust(body_bytes, ".")} for at in range(10)])
                goal = len(taken) + 10
                while len(taken) < goal:
                    wanted = {"MaxNumberOfMessages": goal - len(taken), "WaitTimeSeconds": 20}
                    messages = wire.call("ReceiveMessage", QueueUrl="healthy", **wanted)["Messages"]
                    entries = numbered({"ReceiptHandle": each["ReceiptHandle"]} for each in messages)
                    wire.call("DeleteMessageBatch", QueueUrl="healthy", Entries=entries)
                    taken += [int(each["Body"].rstrip(".")) for each in messages]
            return taken

        with ThreadPoolExecutor(4) as pool:
            assert sorted(each for taken in pool.map(carry, range(0, 40, 10)) for each in taken) == [*range(count)]
        assert memory(server) < 2 * BOUND, "the program's own pages are resident too"
        server.crash_and_restart()

        assert losses(admin, healthy) == {}
        for subscription in blocked:
            status = deliveries(admin, subscription)
            print(status)
            assert status["backlog"] + status["dropped"] == count
            assert set(losses(admin, subscription)) == ({"backlog-full"} if body_bytes == 8 else set())
