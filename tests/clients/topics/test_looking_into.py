"""Topics, backlogs and dead letters in the admin API."""

import json

import pytest
from harness.admin import AdminError
from harness.backlogs import await_deliveries, deliveries, pause, peek
from harness.listener import Listener, retrying, subscribe_listener
from harness.queues import Queue, bodies, wait_for
from harness.topics import Topic, dead_letters_to, take


def test_the_listings_have_pages_and_sum_up_the_deliveries(admin, sns, topic, jobs, name):
    delivering, dropping = topic.subscribe_raw(jobs), topic.subscribe(f"{jobs.arn}-absent")
    filtered = topic.subscribe(f"{jobs.arn}~acme", FilterPolicy={"kind": ["none"]})
    Topic.create(sns, f"{name}.fifo")
    topic.publish_all("ab")
    await_deliveries(admin, delivering, matched=2, delivered=2, backlog=0)
    lost = await_deliveries(admin, dropping, dropped=2, failedAttempts=2)
    assert lost["failingSince"] and lost["lastFailure"]["cause"] == "queue-missing"
    assert [(each["cause"], each["dropped"], each["deadLettered"]) for each in lost["losses"]] == [
        ("queue-missing", 2, 0)
    ]

    first = admin.get("/topics", search=name.upper(), limit=1)
    second = admin.get("/topics", search=name, limit=1, after=first["next"])
    assert [page["topics"][0]["name"] for page in (first, second)] == [f"@{name}", f"@{name}.fifo"]
    assert (first["total"], "next" in second, first["topics"][0]["subscriptions"]) == (2, False, 3)
    sums = {"published": 2, "pending": 0, "failing": 1, "backlog": 0, "dropped": 2, "deadLettered": 0}
    assert first["topics"][0]["figures"] == sums

    first = admin.get("/subscriptions", topic=topic.name, limit=2)
    listed = (
        first["subscriptions"] + admin.get("/subscriptions", topic=topic.name, after=first["next"])["subscriptions"]
    )
    assert [each["arn"] for each in listed] == sorted([delivering.arn, dropping.arn, filtered.arn])
    [found] = admin.get("/subscriptions", search=f"{name}~acme")["subscriptions"]
    assert (found["queue"], found["channels"], found["filtered"], found["raw"]) == (name, "acme", True, False)
    assert admin.get(f"/queues/{name}")["fedBy"] == sorted([delivering.name, filtered.name])
    warnings = admin.get(f"/queues/{dropping.name}")["subscription"]["warnings"]
    assert warnings == [f"The queue {name}-absent does not exist."]
    assert [each["name"] for each in admin.get("/queues", search=name, hidden="true")["queues"]] == [name]


def test_a_backlog_is_searched_and_acted_on_by_the_published_id(admin, sns, sqs, name):
    for suffix, fifo in [("", {}), (".fifo", {"FifoQueue": "true"})]:
        topic, queue = Topic.create(sns, name + suffix), Queue.create(sqs, name + suffix, **fifo)
        subscription, other = topic.subscribe_raw(queue), topic.subscribe_raw(f"{queue.arn}~other")
        for each in (subscription, other):
            pause(admin, each)
        structured = {"Message": json.dumps({"default": "for others", "sqs": "first"}), "MessageStructure": "json"}
        first = topic.sns.publish(TopicArn=topic.arn, Subject="é", MessageGroupId="acme", **structured)["MessageId"]
        second, third = [topic.publish(body, MessageGroupId="acme")["MessageId"] for body in ("second", "third")]

        assert [each["id"] for each in peek(admin, subscription.name)] == [first, second, third]
        [found] = peek(admin, subscription.name, id=first)
        assert (found["body"], found["subject"], found["waits"][0]["reason"]) == ("first", "é", "paused")
        assert [each["id"] for each in peek(admin, subscription.name, contains="first")] == [first]
        copies = peek(admin, topic.name, id=second, everywhere="true")
        assert {each["queue"] for each in copies} == {subscription.name, other.name}

        path = f"/queues/{subscription.name}/messages"
        assert admin.call("DELETE", f"{path}/{first}")["id"] == first
        admin.call("POST", f"{path}/{second}/redrive", destination=name + suffix)
        assert bodies(take(queue)) == ["second"]
        assert admin.call("DELETE", path) == {"messages": 1}
        assert [deliveries(admin, each)["backlog"] for each in (subscription, other)] == [0, 3]
        assert (
            admin.call("DELETE", f"/queues/{topic.name}/messages", channel="acme", everywhere="true")["messages"] == 3
        )


def test_a_full_queue_is_the_reason_for_waiting(admin, topic, make_queue):
    queue = make_queue(MaxQueueBytes=1024)
    queue.send("x" * 1000)
    subscription = topic.subscribe_raw(queue)
    topic.publish("y" * 1000)

    def reasons():
        waits = admin.get(f"/queues/{subscription.name}/waits")["waits"]
        assert "consumer" not in str(waits)
        return [(wait["reason"], wait.get("cause"), "MaxQueueBytes" in wait["text"]) for wait in waits]

    wait_for(lambda: reasons() == [("failing", "queue-full", True)])
    take(queue, 2)
    assert "failingSince" not in await_deliveries(admin, subscription, delivered=1)


def test_a_failing_endpoint_shows_its_status_and_can_be_retried_now(admin, topic):
    with Listener() as listener:
        subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(1, seconds=1800))
        listener.answer_in_turn(503)
        published = topic.publish()["MessageId"]
        failure = await_deliveries(admin, subscription, failedAttempts=1)["lastFailure"]
        assert (failure["cause"], failure["detail"]) == ("endpoint-failed", "HTTP 503")
        [wait] = peek(admin, subscription.name, id=published)[0]["waits"]
        assert wait["reason"] == "retryDelay" and "HTTP 503" in wait["text"]
        assert admin.call("POST", f"/queues/{subscription.name}/release") == {"released": 1}
        assert [call.envelope["MessageId"] for call in listener.take(2)] == [published] * 2


def test_a_confirmation_shows_without_its_token_and_cannot_be_moved(admin, topic, jobs, name):
    with Listener() as listener:
        listener.answer = 503
        subscription = topic.subscribe(listener.url.replace("//", "//user:hunter2@"))
        token = listener.next().envelope["Token"]
        [message] = peek(admin, subscription.name, explain="true")
        assert message["confirmation"] and peek(admin, subscription.name, contains=token[:40]) == []
        described = admin.get(f"/queues/{subscription.name}")
        assert described["subscription"]["pending"]
        said = str([message, described, admin.get("/audit", queue=topic.name)])
        assert token[:40] not in said and "hunter2" not in said
        with pytest.raises(AdminError, match="409 Conflict: A confirmation"):
            admin.call("POST", f"/queues/{subscription.name}/messages/{message['id']}/redrive", destination=name)
        topic.delete()


def test_dead_letters_name_their_cause_and_return_only_to_their_own_subscription(admin, sqs, topic, dead, name):
    arn, dead_name = dead.arn.removesuffix("-dead"), f"{name}-dead"
    ours, theirs = [topic.subscribe_raw(f"{arn}-{each}", RedrivePolicy=dead_letters_to(dead)) for each in "ab"]
    published = [topic.publish(str(number))["MessageId"] for number in range(3)]
    wait_for(lambda: dead.counts()[0] == 6)
    dead.send("a stray")
    assert sorted(admin.get(f"/queues/{dead_name}")["deadLetterSources"]) == sorted([ours.name, theirs.name])
    letter = next(each for each in peek(admin, dead_name) if each.get("deadLetterOf") == ours.name)
    assert (letter["publishedId"], letter["deadLetterCause"]["cause"]) == (published[0], "queue-missing")
    assert peek(admin, dead_name, id=published[1])[0]["body"] == "1"

    queue = Queue.create(sqs, f"{name}-a")
    one = f"/queues/{dead_name}/messages/{letter['id']}/redrive"
    with pytest.raises(AdminError, match="only its own dead letters"):
        admin.call("POST", one, destination=theirs.name)
    assert admin.call("POST", one)["destination"] == ours.name
    admin.call("POST", f"/queues/{dead_name}/redrives", destination=ours.name)
    assert sorted(bodies(take(queue, 3))) == ["0", "1", "2"]
    ended = wait_for(
        lambda: [r for r in admin.get(f"/queues/{dead_name}/redrives")["redrives"] if r["status"] != "running"]
    )
    assert [(each["status"], each["moved"], each["toMove"]) for each in ended] == [("completed", 2, 2)]

    theirs.unsubscribe()
    left = peek(admin, dead_name)
    assert [each.get("deadLetterOfDeleted") for each in left] == [True, True, True, None]
    with pytest.raises(AdminError, match="subscription that the message came from was deleted"):
        admin.call("POST", f"/queues/{dead_name}/messages/{left[0]['id']}/redrive")


def test_what_makes_no_sense_is_refused_by_name(admin, topic, jobs, name):
    backlog = f"/queues/{topic.subscribe(jobs).name}"
    for method, path, more, words in [
        ("GET", f"/queues/{topic.name}/messages", {}, "409 Conflict: A topic keeps no messages"),
        ("DELETE", f"/queues/{topic.name}/messages", {}, "409 Conflict: A topic keeps no messages"),
        ("POST", f"{backlog}/messages", {"body": {"messages": [{"body": "x"}]}}, "Only a queue takes an import"),
        ("POST", f"{backlog}/redrives", {}, "only to a queue"),
        ("POST", f"/queues/{name}/redrives", {"destination": topic.name}, "not its topic"),
        ("GET", f"{backlog}0", {}, "404 NoSuchQueue: The subscription does not exist"),
        ("GET", "/subscriptions", {"topic": f"{topic.name}-absent"}, "404 NoSuchQueue: The topic does not exist"),
        ("GET", "/subscriptions", {"topic": name}, "must be @ and a topic's name"),
    ]:
        with pytest.raises(AdminError, match=words):
            admin.call(method, path, **more)


def test_the_audit_trail_has_the_whole_life_of_a_topic(admin, sns, jobs, dead, name):
    topic = Topic.create(sns, name, DisplayName="Orders")
    topic.set(SignatureVersion=2)
    subscription = topic.subscribe_raw(jobs, RedrivePolicy=dead_letters_to(dead))
    subscription.set(FilterPolicy={"kind": ["paid"]}, RawMessageDelivery=True)
    subscription.unsubscribe()
    topic.subscribe(dead)
    topic.delete()
    entries = admin.get("/audit", queue=topic.name)["entries"][::-1]
    assert {each["api"] for each in entries} == {"sns"}
    assert [
        (each["action"], each.get("endpoint"), {change["name"]: change["to"] for change in each.get("changes", [])})
        for each in entries
    ] == [
        ("create-topic", None, {"DisplayName": "Orders"}),
        ("change-topic", None, {"SignatureVersion": "2"}),
        ("subscribe", jobs.arn, {"RawMessageDelivery": "true", "deadLetterQueue": f"{name}-dead"}),
        (
            "change-subscription",
            jobs.arn,
            {"FilterPolicy": '{"kind":["paid"]}', "FilterPolicyScope": "MessageAttributes"},
        ),
        ("unsubscribe", jobs.arn, {}),
        ("subscribe", dead.arn, {}),
        ("delete-topic", None, {}),
    ]
    assert [each["action"] for each in admin.get("/audit", queue=name)["entries"]] == ["create-queue"]
