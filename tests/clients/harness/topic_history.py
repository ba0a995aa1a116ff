"""The load of history.py, through topics. Each queue gets each answered publish once, and an endpoint at least once."""

import contextlib
import uuid

from harness.history import Fifo, Load, Standard
from harness.listener import retrying, subscribe_listener
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.topics import Topic, sns_client


class Publisher:
    def __init__(self, topic):
        self.topic = topic
        self.possible, self.sent = set(), set()

    def offer(self, client, bodies, **fields):
        self.possible.update(bodies)
        entries = [{"Message": body, **fields} for body in bodies]
        if client.attempt(lambda: client.wire.publish(self.topic.arn, entries)):
            self.sent.update(bodies)

    def produce(self, client):
        self.offer(client, [uuid.uuid4().hex * 8 for _ in range(10)])


class FifoPublisher(Publisher):
    """Numbers its messages. A batch is published again until it is acknowledged, so the topic has to deduplicate."""

    def produce(self, client):
        first = len(self.sent)
        self.offer(client, [str(number) for number in range(first, first + 5)], MessageGroupId="g")


class Subscriber(Standard):
    """A standard queue. It does not deduplicate, so it shows a message that is delivered twice."""

    def __init__(self, url, publisher, publishes=False):
        super().__init__(url, url)
        self.possible, self.sent = publisher.possible, publisher.sent
        self.produce = publisher.produce if publishes else lambda _client: None

    def has_everything(self):
        return self.sent.copy() <= self.ids.copy().keys()


class FifoSubscriber(Fifo):
    sent = property(lambda self: len(self.publisher.sent), lambda _self, _count: None)

    def __init__(self, url, publisher):
        super().__init__(url)
        self.publisher = publisher

    def produce(self, _client):
        pass

    def has_everything(self):
        return self.seen >= self.sent


class TopicLoad(Load):
    """The nodes have to allow `listener`. Each topic has a narrow queue, so that deliveries also wait in backlogs."""

    def __init__(self, cluster, listener, **options):
        self.listener = listener
        super().__init__(cluster, **options)

    def create_queues(self):
        url = self.cluster.nodes[0].url
        sns, sqs = sns_client(url), sqs_client(url)

        def subscribed(publisher, name, **attributes):
            queue = Queue.create(sqs, name, **attributes)
            publisher.topic.subscribe_raw(queue)
            return queue.url

        self.posted = standard = Publisher(Topic.create(sns, "standard"))
        fifo = FifoPublisher(Topic.create(sns, "ordered.fifo"))
        subscribe_listener(standard.topic, self.listener, DeliveryPolicy=retrying(100))
        return [
            Subscriber(subscribed(standard, "plain"), standard, publishes=True),
            Subscriber(subscribed(standard, "spread", Partitions=2, ShortPollSample=2), standard),
            Subscriber(subscribed(standard, "narrow", MaxQueueBytes=4000), standard),
            Subscriber(subscribed(fifo, "unordered"), fifo, publishes=True),
            FifoSubscriber(subscribed(fifo, "wide.fifo", FifoQueue="true"), fifo),
            FifoSubscriber(subscribed(fifo, "narrow.fifo", FifoQueue="true", MaxQueueBytes=20), fifo),
        ]

    @contextlib.contextmanager
    def backlogs(self):
        """For the length of a block nobody receives from the narrow queues, and their subscriptions have backlogs."""
        narrow = [queue for queue in self.queues if "narrow" in queue.url]
        for queue in narrow:
            queue.consume = lambda _client: None
        try:
            goal = len(self.posted.sent) + 100
            self.wait_for(lambda: len(self.posted.sent) >= goal)
            yield
        finally:
            for queue in narrow:
                del queue.consume

    def drained(self):
        """Empty queues do not show that nothing is on its way to them."""
        return all(queue.has_everything() for queue in self.queues) and super().drained()

    def __exit__(self, failure, *rest):
        super().__exit__(failure, *rest)
        if failure:
            return
        self.wait_for(lambda: self.posted.sent <= {call.message for call in self.listener.calls.copy()})
        copies = {(call.message, call.body) for call in self.listener.calls.copy()}
        assert len(copies) == len(dict(copies)), "an endpoint got one message in two forms"
        assert dict(copies).keys() <= self.posted.possible, "a message was invented"
