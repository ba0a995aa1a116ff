"""Queues with a message that waits for each reason, for the admin API, the command line and the console to show."""

from dataclasses import dataclass

from harness.queues import Queue, redrive_policy


@dataclass
class Waiting:
    queue: str
    channel: str
    id: str
    words: str  # A pattern that its explanation matches.


def send_to(queue, channel, **more):
    if queue.url.endswith(".fifo"):
        more["MessageDeduplicationId"] = str(sum(queue.counts()))
    return queue.send(channel, MessageGroupId=channel, **more)["MessageId"]


def make_waiting(sqs, name):
    """Gives a Waiting for each reason but those that last only while consumers poll."""
    dead = Queue.create(sqs, f"{name}-dead")
    plain = Queue.create(sqs, name, ChannelSeparator="/", VisibilityTimeout=3600)
    retrying = Queue.create(sqs, f"{name}-retrying", RetryDelayMinSeconds=3600, RetryDelayMaxSeconds=3600)
    failing = Queue.create(sqs, f"{name}-failing", RedrivePolicy=redrive_policy(dead))
    ordered = Queue.create(sqs, f"{name}.fifo", FifoQueue="true", VisibilityTimeout=3600)
    waiting = {}

    def add(reason, queue, channel, words, **more):
        waiting[reason] = Waiting(queue.url.rpartition("/")[2], channel, send_to(queue, channel, **more), words)

    add("noConsumer", plain, "idle", r"No consumer has polled this channel for \d+\w, since the queue was created")
    add("delayed", plain, "later", r"Delayed until \S+Z \(in 1\dm\)", DelaySeconds=900)
    add("inFlight", plain, "busy", r"In flight since \S+Z \(\w+ ago\), with .* at 127\.0\.0\.1, until")
    plain.channel("busy").receive_one()

    add("paused", plain, "free/acme", r"Paused by the rule on fr\*, for the whole of free/")
    plain.channel("fr*").set(Paused="true")
    for reason, rule, limit in [("inFlightCap", "MaxInFlight", 1), ("rateCap", "MaxReceivesPerSecond", 0.01)]:
        plain.channel(reason).set(**{rule: limit})
        send_to(plain, reason)
        add(reason, plain, reason, f"Capped by the rule on {reason}, at its {rule} of {limit}")
        plain.channel(reason).receive_one()

    first = send_to(ordered, "group")
    add("behind", ordered, "group", f"Behind message {first} of its group, which is in flight since")
    ordered.receive_one()
    add("retryDelay", retrying, "failed", r"In a retry delay until \S+Z \(in \d\dm\)")
    retrying.hide(retrying.receive_one(), 0)
    add("spent", failing, "poison", "Due to be dead-lettered by the next poll, after 1 receive")
    failing.hide(failing.receive_one(), 0)
    return waiting


def make_polled(sqs, name):
    """Gives the Waitings of the other reasons, and a function to call just before each look."""
    queue = Queue.create(sqs, f"{name}-polled")
    queue.channel("paid").set(Priority=1)
    free, paid = send_to(queue, "free"), send_to(queue, "paid")
    waiting = {
        "turn": Waiting(f"{name}-polled", "paid", paid, "Waiting its turn"),
        "outranked": Waiting(f"{name}-polled", "free", free, "Waiting for others with a higher Priority than free"),
    }
    return waiting, lambda: queue.hide(queue.receive_one(), 0)
