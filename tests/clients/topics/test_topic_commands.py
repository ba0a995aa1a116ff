"""The command line on topics and subscriptions."""

import json
import re

from harness.listener import Listener
from harness.queues import Queue, bodies, channel_of, wait_for
from harness.topics import take, take_envelope


def test_from_creation_to_deletion(sluice, jobs, name):
    topic = f"@{name}"
    assert sluice("create", topic, "-a", "DisplayName=<é> & co") == f"arn:aws:sns:us-east-1:000000000000:{name}\n"
    subscription = sluice("subscribe", name, name, "--filter", '{"kind": ["a&b"]}', "-c", "acme").strip()
    assert sluice("subscribe", topic, name, "-c", "acme").strip() == subscription
    sluice("publish", topic, "filtered out")
    published = sluice("publish", topic, "é + <x>", "-a", "kind=a&b", "--subject", "Paid").strip()
    [message] = take(jobs)
    envelope = json.loads(message["Body"])
    assert [envelope[member] for member in ("MessageId", "Message", "Subject")] == [published, "é + <x>", "Paid"]
    assert channel_of(message) == "acme"

    row = [subscription[: len(topic) + 9], f"{name}~acme", "0", "-", "1", "0", "0", "ok"]
    wait_for(lambda: sluice.table("subscriptions", topic) == [row])
    assert sluice.table("topics", name) == [[topic, "1", "0", "0", "2", "0", "0", "0"]]
    assert sluice.table("subscriptions", topic, "--failing") == []
    assert "add --yes to unsubscribe" in sluice("unsubscribe", row[0], status=1)
    assert sluice("unsubscribe", f"{topic}:{name}", "--yes") == f"Unsubscribed {subscription}\n"
    assert "its 0 subscriptions and their 0 undelivered messages" in sluice("delete", topic, status=1)
    sluice("delete", topic, "--yes")
    assert "The topic does not exist" in sluice("delete", topic, "--yes", status=1)
    assert [row[4] for row in sluice.table("audit", topic)] == [
        "delete-topic",
        "unsubscribe",
        "subscribe",
        "create-topic",
    ]


def test_lines_are_published_in_order_to_a_fifo_topic(sluice, sqs, name):
    queue = Queue.create(sqs, f"{name}.fifo", FifoQueue="true")
    sluice("create", f"@{name}.fifo")
    sluice("subscribe", f"{name}.fifo", f"{name}.fifo", "--raw", "--filter", '{"a": {"b": [1]}}', "--filter-body")
    lines = [json.dumps({"a": {"b": 1}, "n": number // 2}) for number in range(12)]
    assert "needs a group" in sluice("publish", f"{name}.fifo", "x", status=1)
    assert sluice("publish", f"{name}.fifo", "-c", "g", input="\r\n".join(lines).encode()) == "Sent 12 messages\n"
    assert bodies(take(queue, 12)) == lines


def test_a_failing_subscription_is_explained_and_its_dead_letters_are_redriven(sluice, sqs, topic, dead, name):
    with sluice.start("subscribe", name, name, "--dead-letter-queue", f"{name}-dead") as subscribing:
        assert f"The queue {name} does not exist" in subscribing.communicate()[1].decode()
    typed = f"{topic.name}:{name}"
    assert sluice.table("subscriptions", name, "--failing")[0][-1] == "warning"
    with sluice.start("explain", typed) as explaining:
        assert f"The queue {name} does not exist" in explaining.communicate()[1].decode()
    first, second = [topic.publish()["MessageId"] for _ in range(2)]
    wait_for(lambda: sluice.json("subscriptions", typed)[0]["deliveries"]["deadLettered"] == 2)
    assert sluice.table("subscriptions", name, "--failing")[0][-2:] == ["failing:", "queue-missing"]
    assert re.search(r"Given up +0 dropped and 2 dead-lettered.*does not exist", sluice("subscriptions", typed))
    shown = sluice("peek", f"{name}-dead", "--id", first)
    assert re.search(f"Dead letter of +{topic.name}:.*\nBecause +The queue does not exist", shown)

    queue = Queue.create(sqs, name)
    assert f"to {topic.name}:" in sluice("redrive", typed, "--id", second)
    assert take_envelope(queue)["MessageId"] == second
    assert sluice("redrive", typed) == "Moved 1 of 1 message (completed)\n"
    assert take_envelope(queue)["MessageId"] == first
    newest = sluice.json("audit", f"{name}-dead")[0]
    assert (newest["action"], newest.get("messages", 0)) == ("redrive", 0), "it must not count others' dead letters"


def test_a_backlog_takes_the_commands_for_queues(sluice, topic, jobs, dead, name):
    topic.subscribe_raw(jobs)
    typed = f"{topic.name}:{name}"
    sluice("rule", typed, "*", "--paused", "true")
    ids = [topic.publish(channel, MessageGroupId=channel)["MessageId"] for channel in "abc"]
    assert (
        [row[0] for row in sluice.table("peek", typed)] == [each["id"] for each in sluice.json("export", typed)] == ids
    )
    assert "Paused by the rule on *" in sluice("explain", typed)
    assert sluice("release", typed) == "Released 0 messages\n"
    assert "--id or --channel" in sluice("remove", typed, "--yes", status=2)
    sluice("remove", typed, "--id", ids[0], "--yes")
    assert "has no dead-letter queue" in sluice("redrive", typed, status=1)
    sluice("redrive", typed, "--channel", "b", "--to", f"{name}-dead")
    assert bodies(take(dead)) == ["b"]
    assert sluice.json("purge", typed, "--yes")[0]["messages"] == 1
    assert [row[4] for row in sluice.table("audit", typed)] == [
        "purge",
        "redrive",
        "remove",
        "change-rule",
        "subscribe",
    ]


def test_a_name_must_fit_one_subscription_and_the_command(sluice, topic, jobs, name):
    for channel in "ab":
        topic.subscribe(f"{jobs.arn}~{channel}")
    assert "fits 2 subscriptions" in sluice("purge", f"{topic.name}:{name}", "--yes", status=1)
    assert "there is no subscription" in sluice("peek", f"{topic.name}:{name[:-1]}", status=1)
    for command in ("send", "receive", "import"):
        assert "not a topic or a subscription" in sluice(command, f"{topic.name}:{name}", status=2)
    assert "not a subscription" in sluice("delete", f"{topic.name}:{name}", "--yes", status=2)
    assert "FilterPolicy" in sluice("subscribe", name, name, "--filter", "{kind}", status=1)
    assert "--allow-endpoint" in sluice("subscribe", name, "http://127.0.0.2:9/", status=1)
    with Listener() as listener:
        sluice("subscribe", name, listener.url)
        assert sluice.json("subscriptions", f"{topic.name}:127.0.0.1")[0]["pending"]
        listener.next()
