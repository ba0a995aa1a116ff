import json

import pytest
from botocore import UNSIGNED
from botocore.exceptions import ClientError
from harness.guarded import PARTNER_ACCOUNT
from harness.oci_sdk import Oci
from harness.oci_sdk import refused as oci_refused
from harness.queues import Queue, refused
from harness.sdk import sqs_as


def policy(*statements):
    defaults = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage"}
    return json.dumps({"Version": "2012-10-17", "Statement": [defaults | statement for statement in statements]})


@pytest.fixture(scope="module")
def clients(guarded):
    signed = {key: sqs_as(guarded, key) for key in ("test", "sender", "stranger", "partner")}
    return signed | {"anyone": sqs_as(guarded, signature_version=UNSIGNED)}


@pytest.fixture
def who_may(clients, jobs):
    def allowed(key, act):
        try:
            act(Queue(clients[key], jobs.url))
        except ClientError as error:
            assert error.response["ResponseMetadata"]["HTTPStatusCode"] == 403
            return False
        return True

    return lambda act: {key for key in clients if allowed(key, act)}


GRANTED = {"test", "sender"}
EVERYONE = GRANTED | {"stranger", "partner", "anyone"}
SENDER = "arn:aws:iam::000000000000:user/sender"


@pytest.mark.parametrize(
    ("statements", "senders"),
    [
        ([{}], EVERYONE),
        ([{"Action": "SQS:Send*"}], EVERYONE),
        ([{"Action": "sqs:ReceiveMessage"}], GRANTED),
        ([{"Resource": "arn:aws:sqs:*:*:ours-*"}], EVERYONE),
        ([{"Resource": "arn:aws:sqs:*:*:other"}], GRANTED),
        ([{"Principal": {"AWS": PARTNER_ACCOUNT}}], GRANTED | {"partner"}),
        ([{"Principal": {"AWS": "arn:aws:iam::000000000000:user/stranger"}}], GRANTED | {"stranger"}),
        ([{"Principal": {"AWS": "arn:aws:iam::000000000000:root"}}], GRANTED),
        ([{"Principal": {"Service": "sns.amazonaws.com"}}], GRANTED),
        ([{}, {"Effect": "Deny", "Principal": {"AWS": SENDER}}], EVERYONE - {"sender"}),
        ([{"Condition": {"IpAddress": {"aws:SourceIp": "127.0.0.0/8"}}}], EVERYONE),
        ([{"Condition": {"IpAddress": {"aws:SourceIp": "10.0.0.0/8"}}}], GRANTED),
        ([{"Condition": {"DateLessThan": {"aws:CurrentTime": "2020-01-01T00:00:00Z"}}}], GRANTED),
        ([{"Condition": {"ArnEquals": {"aws:SourceArn": "arn:aws:sns:us-east-1:000000000000:topic"}}}], GRANTED),
        ([{"Effect": "Deny", "Condition": {"Bool": {"aws:SecureTransport": "false"}}}], GRANTED),
        ([{"Effect": "Deny", "Condition": {"Bool": {"aws:SecureTransport": "true"}}}], set()),
        ([{"Effect": "Deny", "Condition": {"StringNotEquals": {"aws:PrincipalArn": SENDER}}}], {"sender"}),
    ],
)
def test_who_a_policy_lets_send(jobs, who_may, statements, senders):
    jobs.set(Policy=policy(*statements))
    assert who_may(Queue.send) == senders
    assert who_may(lambda queue: queue.channel("a").send_batch([{"MessageBody": "x"}])) == senders


def test_add_and_remove_permission_take_effect_at_once(jobs, who_may):
    jobs.sqs.add_permission(QueueUrl=jobs.url, Label="a", AWSAccountIds=[PARTNER_ACCOUNT], Actions=["ReceiveMessage"])
    assert who_may(Queue.receive) == {"test", "partner"}
    jobs.sqs.remove_permission(QueueUrl=jobs.url, Label="a")
    assert who_may(Queue.receive) == {"test"}


def test_a_policy_neither_hands_over_a_queue_nor_locks_its_administrator_out(jobs, who_may):
    jobs.set(Policy=policy({"Action": "*"}))
    assert who_may(lambda queue: queue.set(DelaySeconds=1)) == {"test"}
    jobs.set(Policy=policy({"Effect": "Deny", "Action": "*"}))
    assert who_may(Queue.send) == set()
    jobs.set(Policy="")
    assert who_may(Queue.send) == GRANTED


def test_a_policy_holds_through_oci(guarded, jobs, name):
    jobs.set(Policy=policy({"Effect": "Deny"}))
    with oci_refused(404, "NotAuthorizedOrNotFound", "whose policy denies it"):
        Oci(guarded).find_queue(name).put("x")


@pytest.mark.parametrize(
    ("condition", "named"),
    [
        ({"StringEquals": {"aws:MadeUp": "x"}}, "aws:MadeUp"),
        ({"SoundsLike": {"aws:PrincipalArn": "x"}}, "SoundsLike"),
        ({"IpAddress": {"aws:SourceIp": "nowhere"}}, "nowhere"),
    ],
)
def test_a_condition_that_cannot_be_evaluated_is_refused(jobs, condition, named):
    with refused("InvalidAttributeValue", named):
        jobs.set(Policy=policy({"Condition": condition}))
    assert jobs.attributes("Policy") == {}
