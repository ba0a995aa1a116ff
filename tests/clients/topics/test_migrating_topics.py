"""`sluice migrate` with topics."""

import json

import pytest
from harness.admin import Admin
from harness.backlogs import pause
from harness.commands import Sluice
from harness.listener import ALLOW_LOOPBACK, Listener
from harness.migration import Relay
from harness.queues import Queue, bodies
from harness.sdk import sqs_as, sqs_client
from harness.server import Server
from harness.topics import Subscription, Topic, admit, dead_letters_to, sns_as, sns_client, take


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    flags = ["--account", "111122223333", "--region", "eu-west-1", *ALLOW_LOOPBACK]
    with Server(tmp_path_factory.mktemp("source"), *flags) as running:
        yield running


def test_a_topic_delivers_here_as_it_did_at_the_source(guarded, source, name):
    topic = Topic.create(sns_client(source.url), name, DisplayName="<Orders>", KmsMasterKeyId="alias/aws/sns")
    topic.sns.tag_resource(ResourceArn=topic.arn, Tags=[{"Key": "team", "Value": "shop"}, {"Key": "bare", "Value": ""}])
    topic.sns.add_permission(TopicArn=topic.arn, Label="p", AWSAccountId=["444455556666"], ActionName=["Publish"])
    queue, dead, other = [Queue.create(sqs_client(source.url), each) for each in (name, f"{name}-dead", f"x{name}")]
    admit(queue, topic)
    nested = {"FilterPolicyScope": "MessageBody", "FilterPolicy": {"order": {"total": [{"numeric": [">", 0.5]}]}}}
    topic.subscribe_raw(queue, RedrivePolicy=dead_letters_to(dead), **nested)
    pause(Admin(source), topic.subscribe(other))
    topic.publish(MessageGroupId="held")
    with Listener() as listener:
        topic.subscribe(listener.url)
        listener.next()

    sluice, sns = Sluice(guarded), sns_as(guarded)
    arguments = ["migrate", f"{name}*", f"@{name}", "--from", source.url]
    plan = sluice(*arguments)
    for words in ["2 queues and 1 topic", "must confirm afresh", f"queue x{name} is not here", "KmsMasterKeyId"]:
        assert words in plan
    assert "in its backlogs" in plan
    assert sluice.json("topics", name) == []
    assert "Created 1 topic and 1 subscription" in sluice(*arguments, "--yes")
    assert "Created 0 topics and 0 subscriptions" in sluice(*arguments, "--yes")

    copy = Topic(sns, f"arn:aws:sns:us-east-1:000000000000:{name}")
    assert copy.attributes()["DisplayName"] == "<Orders>"
    assert {each["Resource"] for each in json.loads(copy.attributes()["Policy"])["Statement"]} == {copy.arn}
    tags = sns.list_tags_for_resource(ResourceArn=copy.arn)["Tags"]
    assert {tag["Key"]: tag["Value"] for tag in tags} == {"team": "shop", "bare": ""}
    [listed] = copy.subscriptions()
    policy = json.loads(Subscription(sns, listed["SubscriptionArn"]).attributes()["RedrivePolicy"])
    assert policy == dead_letters_to(Queue(sqs_as(guarded), f"{name}-dead"))
    orders = [json.dumps({"order": {"total": total}}) for total in (0, 1)]
    copy.publish_all(orders)
    assert bodies(take(Queue(sqs_as(guarded), name))) == orders[1:]


def test_sns_may_be_on_another_host_or_missing(own_server, source, name):
    sluice = Sluice(own_server)
    Topic.create(sns_client(source.url), f"{name}.fifo")
    with Relay(source.port) as only_sqs:
        only_sqs.intercept = lambda action, _, forward: forward() if action else (400, b"<a>" * 100_000)
        assert "topic" not in sluice("migrate", "--from", only_sqs.url)
        assert "ListTopics at the source" in sluice("migrate", "@*", "--from", only_sqs.url, status=1)
        arguments = ["migrate", "--from", only_sqs.url, "--topics-from", source.url, "--yes"]
        assert "has no topic @absent" in sluice(*arguments, "@absent", status=1)
        said = sluice.json(*arguments, f"@{name}*")
    assert said[0]["attributes"] == {"FifoTopic": "true", "ContentBasedDeduplication": "true"}
    assert said[1:] == [{"topic": f"@{name}.fifo", "created": True, "subscribed": 0}]
