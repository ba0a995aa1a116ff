"""`sluice migrate`, from another Sluice, and from one that a relay makes behave as Amazon's does."""

import json
import time

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness.commands import Sluice
from harness.guarded import write_certificate
from harness.migration import Relay, migrate_through_kills
from harness.queues import Queue, bodies, redrive_policy
from harness.sdk import sqs_client
from harness.server import Server

FIFO = {"FifoQueue": "true", "ContentBasedDeduplication": "true"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("source"), "--account", "111122223333", "--region", "eu-west-1") as running:
        yield running


@pytest.fixture(scope="module")
def old(source):
    return sqs_client(source.url)


@pytest.fixture
def sluice(server):
    return Sluice(server)


@pytest.fixture
def migrate(sluice, source):
    return lambda *flags, url=source.url, **how: sluice("migrate", "--from", url, *flags, **how)


def held(sluice, name):
    return [message["body"] for message in sluice.json("export", name)]


def test_the_plan_changes_nothing_and_then_settings_tags_and_policies_are_copied(migrate, sluice, old, sqs, name):
    dead = Queue.create(old, f"z-{name}")
    jobs = Queue.create(old, name, VisibilityTimeout=7, RedrivePolicy=redrive_policy(dead, 3), KmsMasterKeyId="alias/a")
    dead.set(RedriveAllowPolicy=json.dumps({"redrivePermission": "byQueue", "sourceQueueArns": [jobs.arn]}))
    jobs.set(
        Policy=json.dumps(
            {"Statement": {"Effect": "Deny", "Principal": "*", "Action": "sqs:AddPermission", "Resource": jobs.arn}}
        )
    )
    old.tag_queue(QueueUrl=jobs.url, Tags={"team": "é"})
    jobs.channel("acme").set(Weight=2)
    jobs.send()
    Queue.create(old, f"{name}-unchosen")

    plan = migrate(name, "--messages")
    assert plan.index(f"z-{name}: create, as a dead-letter queue; leave") < plan.index(
        f" {name}: create; move its messages (1 ready"
    )
    assert "Cannot carry over KmsMasterKeyId" in plan and "its 1 rule" in plan and "Add --yes" in plan
    assert "With VisibilityTimeout=7, a Policy, a RedrivePolicy, 1 tag." in plan
    assert sluice.json("queues", name) == []

    assert "Created 2 queues" in migrate(name, "--yes")
    copy, dead_copy = Queue(sqs, name), Queue(sqs, f"z-{name}")
    attributes = copy.attributes()
    assert (attributes["VisibilityTimeout"], attributes["SqsManagedSseEnabled"]) == ("7", "true")
    assert json.loads(attributes["RedrivePolicy"]) == {"deadLetterTargetArn": dead_copy.arn, "maxReceiveCount": 3}
    assert copy.arn in attributes["Policy"]
    assert json.loads(dead_copy.attributes()["RedriveAllowPolicy"])["sourceQueueArns"] == [copy.arn]
    assert sqs.list_queue_tags(QueueUrl=name)["Tags"] == {"team": "é"}
    assert (jobs.counts(), copy.counts()) == ((1, 0, 0), (0, 0, 0))
    assert "here, though" not in migrate(name)
    assert "has no queue" in migrate(f"{name}-absent", status=1)


def test_queues_that_lead_to_each_other_or_refuse_their_source_are_copied(migrate, old, sqs, name):
    first = Queue.create(old, f"{name}-a")
    second = Queue.create(old, f"{name}-b", RedrivePolicy=redrive_policy(first))
    first.set(RedrivePolicy=redrive_policy(second))
    for queue in (first, second):
        queue.set(RedriveAllowPolicy='{"redrivePermission":"denyAll"}')
    migrate(f"{name}-*", "--yes")
    for one, other in ("ab", "ba"):
        attributes = Queue(sqs, f"{name}-{one}").attributes()
        assert f"{name}-{other}" in attributes["RedrivePolicy"] and "denyAll" in attributes["RedriveAllowPolicy"]


def test_an_existing_queue_keeps_its_settings_and_its_delay_is_not_served_again(migrate, old, make_queue, name):
    copy = make_queue(DelaySeconds=600)
    jobs = Queue.create(old, name)
    jobs.send("taken")
    jobs.receive_one(VisibilityTimeout=600)
    jobs.send("later", DelaySeconds=600)
    attributes = {
        "n": {"DataType": "Number.x", "StringValue": "7"},
        "b": {"DataType": "Binary", "BinaryValue": b"\xff"},
    }
    jobs.send("now", MessageGroupId="acme", MessageAttributes=attributes)
    said = migrate(name, "--messages", "--visibility", "1", "--yes")
    assert "DelaySeconds stays 600 here, though it is 0 at the source" in said
    assert "moved 1 message; left at the source: 0 ready, 1 in flight, 1 delayed" in said
    message = copy.channel("acme").receive_one(MessageAttributeNames=["All"])
    assert (message["Body"], message["MessageAttributes"]) == ("now", attributes)


@pytest.mark.parametrize("suffix", ["", ".fifo"])
def test_a_killed_migration_loses_nothing(sluice, source, old, name, suffix):
    duplicates = migrate_through_kills(sluice, old, source.port, name + suffix, count=120, lease=1)
    assert duplicates == 0 if suffix else duplicates >= 10


def test_a_refused_message_stays_at_the_source_and_holds_back_only_its_group(migrate, sluice, old, sqs, name):
    name += ".fifo"
    copy, jobs = Queue.create(sqs, name, MaximumMessageSize=1024, **FIFO), Queue.create(old, name, **FIFO)
    for body, group in [("a1", "a"), ("x" * 2000, "a"), ("a3", "a"), ("b1", "b")]:
        jobs.send(body, MessageGroupId=group)
    assert "1 message refused here and left at the source" in migrate(name, "--messages", "--yes", status=1)
    assert (sorted(held(sluice, name)), jobs.counts()) == (["a1", "b1"], (2, 0, 0))
    copy.set(MaximumMessageSize=4096)
    migrate(name, "--messages", "--yes")
    assert bodies(Queue(sqs, name.replace(".fifo", "~a.fifo")).receive()) == ["a1", "x" * 2000, "a3"]


def test_a_lease_that_lapses_before_the_delete_duplicates_nothing_in_a_fifo_queue(migrate, sluice, source, old, name):
    name += ".fifo"
    jobs = Queue.create(old, name, **FIFO)
    jobs.send_all(range(15), MessageGroupId="a")
    pauses = [1.1]

    def stall_once(action, _request, forward):
        if action == "DeleteMessageBatch" and pauses:
            time.sleep(pauses.pop())
        return forward()

    with Relay(source.port) as relay:
        relay.intercept = stall_once
        assert "moved 15 messages" in migrate(name, "--messages", "--visibility", "1", "--yes", url=relay.url)
    assert (held(sluice, name), jobs.counts()) == ([str(number) for number in range(15)], (0, 0, 0))


def test_a_full_destination_stops_the_move(migrate, old, make_queue, name):
    copy, jobs = make_queue(MaxQueueBytes=1300), Queue.create(old, name)
    jobs.send_all(["x" * 100] * 40)
    assert "The queue is full" in migrate(name, "--messages", "--yes", status=1)
    assert (copy.counts(), jobs.counts()) == ((13, 0, 0), (27, 0, 0))


def test_the_source_may_not_be_the_destination_under_any_address(migrate, server, sqs, jobs, name):
    jobs.send()
    with Relay(server.port) as relay:
        for url in (server.url, relay.url):
            assert "the source is the destination itself" in migrate(name, "--messages", "--yes", url=url, status=1)
    assert jobs.receive_one()["Attributes"]["ApproximateReceiveCount"] == "1"
    assert not sqs.list_queue_tags(QueueUrl=name).get("Tags")


def test_a_source_that_refuses_to_lift_its_redrive_policy_keeps_its_fifo_messages(migrate, source, old, name):
    dead = Queue.create(old, f"{name}-dead.fifo", **FIFO)
    jobs = Queue.create(old, f"{name}.fifo", RedrivePolicy=redrive_policy(dead), **FIFO)
    jobs.send(MessageGroupId="a")
    with Relay(source.port) as relay:
        denial = 400, {"__type": "com.amazon.coral.service#AccessDeniedException", "Message": "no\x1b[2J"}
        relay.intercept = lambda action, _, forward: denial if action == "SetQueueAttributes" else forward()
        complaint = migrate(f"{name}.fifo", "--messages", "--yes", url=relay.url, status=1)
    assert "could break the order" in complaint and "no\\u001b[2J" in complaint
    assert jobs.counts() == (1, 0, 0) and not old.list_queue_tags(QueueUrl=jobs.url).get("Tags")


def test_a_source_like_amazons(server, source, old, name, tmp_path):
    for index in range(3):
        Queue.create(old, f"{name}-{index}")
    Queue(old, f"{name}-2").send_all(range(15))
    whims = {"ReceiveMessage": [(200, {}), (200, {})], "DeleteMessageBatch": [(400, {"__type": "ThrottlingException"})]}

    def like_amazon(action, request, forward):
        if not action:
            return 404, b"<UnknownOperationException/>"
        if action == "ListQueueTags":
            return 400, {"__type": "AccessDeniedException", "Message": "No tags."}
        if action == "ListQueues":
            page = int(request.get("NextToken", 0))
            more = {"NextToken": str(page + 1)} if page < 2 and "MaxResults" in request else {}
            return 200, {"QueueUrls": [f"https://sqs.invalid/111122223333/{name}-{page}"], **more}
        if action == "ReceiveMessage" and (not request["WaitTimeSeconds"] or not request["QueueUrl"].endswith("-2")):
            return 200, {}
        if request["QueueUrl"].endswith("-2") and whims.get(action):
            return whims[action].pop()
        status, answer = forward()
        return status, b"" if answer == b"{}" else answer

    write_certificate(tmp_path)
    key = {"ACCESS_KEY_ID": "ASIAOLD", "SECRET_ACCESS_KEY": "old", "SESSION_TOKEN": "to+/ken==", "REGION": "eu-west-1"}
    variables = {f"SLUICE_FROM_{part}": value for part, value in key.items()}
    with Relay(source.port, tmp_path) as relay:
        relay.intercept = like_amazon
        assert "no answer" in Sluice(server, **variables)("migrate", "--from", relay.url, status=3)
        sluice = Sluice(server, AWS_CA_BUNDLE=str(tmp_path / "cert.pem"), **variables)
        said = sluice.json("migrate", "--from", relay.url, "--messages", "--yes")
    assert said[0]["notes"] == ["Cannot carry over its tags: ListQueueTags at the source: No tags."]
    assert [line["moved"] for line in said if "moved" in line] == [15, 0, 0]
    assert sorted(map(int, held(sluice, f"{name}-2"))) == [*range(15)]

    for method, path, headers, body in relay.calls:
        signer = SigV4Auth(Credentials("ASIAOLD", "old"), "sns" if body.startswith(b"Action=") else "sqs", "eu-west-1")
        signed = {name: value for name, value in headers.items() if name not in ("Authorization", "Content-Length")}
        request = AWSRequest(method, relay.url + path, signed, body)
        request.context["timestamp"] = headers["X-Amz-Date"]
        signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
        assert headers["Authorization"].endswith(signature) and headers["X-Amz-Security-Token"] == "to+/ken=="


def test_the_destinations_key_never_goes_to_the_source(guarded, source, old, name):
    Queue.create(old, name).send("secret")
    sluice = Sluice(guarded, AWS_SESSION_TOKEN="ours")
    with Relay(source.port) as relay:
        sluice("migrate", name, "--from", relay.url, "--messages", "--yes")
    assert held(sluice, name) == ["secret"]
    assert not {"Authorization", "X-Amz-Security-Token"} & {name for call in relay.calls for name in call[2]}
