"""The limits that take a catalog of their size to reach."""

from harness.queues import Queue, refused
from harness.sdk import sqs_client
from harness.server import Server
from harness.topics import Topic, sns_client

SUBSCRIPTIONS_OF_A_TOPIC = 10_000
DEFINITIONS = 100_000


def test_a_full_topic_and_a_full_server_refuse_with_sns_codes(tmp_path):
    subscriptions = "".join(
        f'[[topics.subscriptions]]\nqueue = "q0"\nchannel = "c{number}"\nraw = true\n'
        for number in range(SUBSCRIPTIONS_OF_A_TOPIC)
    )
    queues = "".join(
        f'[[queues]]\nname = "q{number}"\n' for number in range(DEFINITIONS - SUBSCRIPTIONS_OF_A_TOPIC - 2)
    )
    (tmp_path / "sluice.toml").write_text(f'[[topics]]\nname = "full"\n{subscriptions}{queues}')
    with Server(tmp_path, "--config", "sluice.toml") as server:
        sns, sqs = sns_client(server.url), sqs_client(server.url)
        full, last, queue = Topic.create(sns, "full"), Topic.create(sns, "last"), Queue(sqs, "q1")
        with refused("SubscriptionLimitExceeded", "at most 10000 subscriptions", 403):
            full.subscribe_raw(queue)
        with refused("SubscriptionLimitExceeded", "100000 queues, topics and subscriptions", 403):
            last.subscribe_raw(queue)
        with refused("TopicLimitExceeded", "100000 queues, topics and subscriptions", 403):
            Topic.create(sns, "one-more")

        full.publish()
        assert Queue(sqs, "q0").channel(f"c{SUBSCRIPTIONS_OF_A_TOPIC - 1}").receive(WaitTimeSeconds=20)
        sqs.delete_queue(QueueUrl="q2")
        last.subscribe_raw(queue)
