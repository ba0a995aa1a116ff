"""Clients of SNS. A test named for the calls of one makes them through boto3, in its stead. tests/slow has more."""

import json

import kombu
import pytest
from harness.guarded import SECRET, GuardedServer
from harness.listener import ALLOW_LOOPBACK, follow
from harness.node import run_node_tests
from harness.queues import bodies, refused, wait_for
from harness.sdk import sqs_as
from harness.topics import INVALID, Subscription, Topic, sns_as, take, take_envelope


@pytest.fixture(scope="module")
def sns(guarded):
    """On the server with keys, since only there do the policies that these clients write matter."""
    return sns_as(guarded)


@pytest.fixture(scope="module")
def sqs(guarded):
    return sqs_as(guarded)


def text(value):
    return {"DataType": "String", "StringValue": value}


def allow_sends(queue, principal, condition):
    statement = {"Effect": "Allow", "Principal": principal, "Action": "sqs:SendMessage", "Resource": queue.arn}
    policy = {"Version": "2012-10-17", "Statement": [statement | {"Condition": condition}]}
    queue.set(Policy=json.dumps(policy))
    assert json.loads(queue.attributes("Policy")["Policy"]) == policy


def listed_topics(sns):
    arns, page = [], {"NextToken": ""}
    while "NextToken" in page:
        page = sns.list_topics(NextToken=page["NextToken"])
        arns += [topic["TopicArn"] for topic in page["Topics"]]
    return arns


def test_the_javascript_sdk(server):
    run_node_tests("sns.test.js", server)


@pytest.mark.one_process
def test_the_validator_for_node_accepts_both_versions(tmp_path, listener):
    """Not of an UnsubscribeConfirmation: there it leaves out the Token, which AWS signs too."""
    with GuardedServer(tmp_path, *ALLOW_LOOPBACK) as server:
        for version in (1, 2):
            topic = Topic.create(sns_as(server), f"version-{version}", SignatureVersion=version)
            topic.subscribe(listener.url)
            assert follow(listener.next().envelope["SubscribeURL"], server)[0] == 200
            topic.publish('<é "😀">\r\n\\/', Subject="é")
            topic.publish("without a subject", MessageAttributes={"kind": text("gift")})
            assert {call.envelope["SignatureVersion"] for call in listener.take(2)} == {str(version)}
        run_node_tests("sns_validator.test.js", server, BODIES=json.dumps([c.body.decode() for c in listener.calls]))


def test_kombu_fans_out(guarded, name, monkeypatch):
    monkeypatch.setenv("AWS_CA_BUNDLE", guarded.certificate)
    options = {"supports_fanout": True, "is_secure": True, "region": "us-east-1", "wait_time_seconds": 1}
    exchange = kombu.Exchange(name, type="fanout")
    with kombu.Connection(f"sqs://test:{SECRET}@{guarded.address}", transport_options=options) as connection:
        workers = [connection.SimpleQueue(kombu.Queue(f"{name}-{worker}", exchange)) for worker in "ab"]
        for worker in workers:
            worker.consumer.consume()  # This is what subscribes.
        connection.Producer(exchange=exchange).publish({"task": "reload"})
        assert [wait_for(worker.queue.get).payload for worker in workers] == [{"task": "reload"}] * 2


def test_the_calls_of_masstransit(sns, jobs, name):
    def start(**attributes):
        known = [arn for arn in listed_topics(sns) if arn.endswith(f":Shop_Contracts-{name}")]
        topic = Topic(sns, known[0]) if known else Topic.create(sns, f"Shop_Contracts-{name}")
        assert topic.attributes()["TopicArn"] == topic.arn
        topic.subscribe(jobs, **attributes)
        allow_sends(jobs, {"Service": "sns.amazonaws.com"}, {"ArnLike": {"aws:SourceArn": [topic.arn]}})
        return topic

    topic = start(RawMessageDelivery="true")
    assert start(RawMessageDelivery="true").arn == topic.arn
    changed = {"RawMessageDelivery": "true", "FilterPolicy": '{"Content-Type":[{"suffix":"+json"}]}'}
    with refused(INVALID, "exists"):
        start(**changed)
    [found] = [each for each in topic.subscriptions() if (each["Protocol"], each["Endpoint"]) == ("sqs", jobs.arn)]
    subscription = Subscription(sns, found["SubscriptionArn"])
    subscription.set(**changed)
    assert subscription.attributes().items() >= changed.items()

    headers = {"Content-Type": text("application/vnd.masstransit+json")}
    topic.publish_all(['{"messageType": ["urn:message:Shop:Ordered"]}'], MessageAttributes=headers)
    assert take(jobs)[0]["MessageAttributes"] == headers


@pytest.mark.parametrize("source", ["{arn}", "arn:aws:sns:us-east-1:000000000000:*", "{arn:.40}*"])
def test_the_calls_of_nservicebus(sns, jobs, name, source):
    topic = Topic.create(sns, f"Shop-Events-{name}")
    allow_sends(jobs, {"AWS": "*"}, {"ArnLike": {"aws:SourceArn": source.format(arn=topic.arn)}})
    topic.subscribe(jobs, RawMessageDelivery="true")
    assert topic.arn in listed_topics(sns)
    headers = {"NServiceBus.AmazonSQS.Headers": text('{"NServiceBus.MessageIntent": "Publish"}')}
    topic.publish("one", MessageAttributes=headers)
    topic.publish_all(["two"], MessageAttributes=headers)
    taken = take(jobs, 2)
    assert (sorted(bodies(taken)), taken[0]["MessageAttributes"]) == (["one", "two"], headers)


def test_the_calls_of_message_queue_toolkit(guarded, sns, jobs, name):
    account = sqs_as(guarded, service="sts").get_caller_identity()["Account"]
    arn = f"arn:aws:sns:us-east-1:{account}:{name}"
    condition = {"StringEquals": {"AWS:SourceOwner": account}, "StringLike": {"sns:Endpoint": f"{jobs.arn}*"}}
    statement = {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sns:Subscribe", "Resource": arn}
    sns.create_topic(Name=name, Tags=[{"Key": "team", "Value": "a"}])
    with refused(INVALID, "Topic already exists with different tags"):
        sns.create_topic(Name=name, Tags=[{"Key": "team", "Value": "b"}])
    sns.tag_resource(ResourceArn=arn, Tags=[{"Key": "team", "Value": "b"}])
    topic = Topic(sns, arn)
    topic.set(Policy={"Version": "2012-10-17", "Statement": [statement | {"Condition": condition}]})

    allow_sends(jobs, {"AWS": "*"}, {"ArnLike": {"aws:SourceArn": arn}})
    subscription = topic.subscribe(jobs, FilterPolicyScope="MessageBody", FilterPolicy={"type": ["add"]})
    with refused(INVALID, "Subscription already exists with different attributes"):
        topic.subscribe(jobs, FilterPolicyScope="MessageBody", FilterPolicy={"type": ["remove"]})
    subscription.set(FilterPolicy={"type": ["remove"]})
    topic.publish_all(['{"type": "add"}', '{"type": "remove"}'])
    assert take_envelope(jobs).items() >= {"Type": "Notification", "Message": '{"type": "remove"}'}.items()
