"""Every SQS action against every kind of caller. A new action fails here until it has a row."""

import base64
import datetime
import json
import re
import urllib.request
import uuid

import botocore.auth
import pytest
from botocore import UNSIGNED, xform_name
from botocore.exceptions import ClientError
from harness.guarded import CALLERS, HOLDERS, PARTNER_ACCOUNT
from harness.queues import NO_SUCH_QUEUE, Queue, bodies, redrive_policy, refused
from harness.sdk import sqs_as
from harness.server import ROOT

DENIED = "AccessDenied"


def calls(queue, name):
    """For each action, the grant that it takes and its parameters."""
    url, arn = {"QueueUrl": queue.url}, {"SourceArn": queue.arn}
    receipt = {"ReceiptHandle": "none"}
    hide = {**receipt, "VisibilityTimeout": 0}
    task = base64.b64encode(json.dumps({"taskId": "none", "sourceArn": queue.arn}).encode()).decode()
    return {
        "SendMessage": ("send", {**url, "MessageBody": "x"}),
        "SendMessageBatch": ("send", {**url, "Entries": [{"Id": "a", "MessageBody": "x"}]}),
        "ReceiveMessage": ("receive", url),
        "DeleteMessage": ("receive", url | receipt),
        "DeleteMessageBatch": ("receive", {**url, "Entries": [{"Id": "a", **receipt}]}),
        "ChangeMessageVisibility": ("receive", url | hide),
        "ChangeMessageVisibilityBatch": ("receive", {**url, "Entries": [{"Id": "a", **hide}]}),
        "GetQueueUrl": ("inspect", {"QueueName": name}),
        "GetQueueAttributes": ("inspect", url),
        "ListQueueTags": ("inspect", url),
        "ListDeadLetterSourceQueues": ("inspect", url),
        "ListMessageMoveTasks": ("inspect", arn),
        "ListQueues": ("filtered", {"QueueNamePrefix": name}),
        "CreateQueue": ("manage", {"QueueName": f"{name}-new"}),
        "SetQueueAttributes": ("manage", {**url, "Attributes": {"DelaySeconds": "1"}}),
        "TagQueue": ("manage", {**url, "Tags": {"a": "b"}}),
        "UntagQueue": ("manage", {**url, "TagKeys": ["a"]}),
        "AddPermission": ("manage", {**url, "Label": "a", "AWSAccountIds": ["9" * 12], "Actions": ["SendMessage"]}),
        "RemovePermission": ("manage", {**url, "Label": "a"}),
        "StartMessageMoveTask": ("manage", arn),
        "CancelMessageMoveTask": ("manage", {"TaskHandle": task}),
        "PurgeQueue": ("manage", url),
        "DeleteQueue": ("manage", url),
    }


def error_code(client, action, parameters):
    try:
        getattr(client, xform_name(action))(**parameters)
    except ClientError as error:
        return error.response["Error"]["Code"]
    return None


def codes(client, table):
    return {error_code(client, action, parameters) for action, (_, parameters) in table.items()}


def shift_clock(monkeypatch, minutes):
    then = botocore.auth.get_current_datetime() + datetime.timedelta(minutes=minutes)
    monkeypatch.setattr(botocore.auth, "get_current_datetime", lambda: then)


@pytest.fixture(params=["json", "query"])
def connect(guarded, request):
    return lambda *arguments, **options: sqs_as(guarded, *arguments, protocol=request.param, **options)


@pytest.fixture
def table(jobs, name, connect):
    known = connect().meta.service_model.operation_names  # The Query era had no move tasks.
    return {action: call for action, call in calls(jobs, name).items() if action in known}


def test_every_action_of_the_server_has_a_row(jobs, name):
    served = re.findall(r'^ +\{"(\w+)",', (ROOT / "src/api/sqs/actions.cpp").read_text(), re.MULTILINE)
    assert sorted(served) == sorted(calls(jobs, name))


def test_a_wrong_key_is_refused(connect, table, jobs):
    assert codes(connect(signature_version=UNSIGNED), table) == {"MissingAuthenticationToken"}
    assert codes(connect("nobody"), table) == {"InvalidClientTokenId"}
    assert codes(connect("test", "another-secret-altogether"), table) == {"SignatureDoesNotMatch"}
    assert jobs.counts() == (0, 0, 0)


def test_an_altered_body_is_refused(connect, table):
    def alter(request, **_):
        body = request.body.encode() if isinstance(request.body, str) else request.body
        request.body = body[:-1] + bytes([body[-1] ^ 1])

    client = connect()
    client.meta.events.register("before-send", alter)
    assert codes(client, table) == {"SignatureDoesNotMatch"}


@pytest.mark.parametrize("minutes", [-17, 17])
def test_a_stale_date_is_refused(connect, table, monkeypatch, minutes):
    shift_clock(monkeypatch, minutes)
    assert codes(connect(), table) == {"SignatureDoesNotMatch"}


def test_each_action_takes_its_grant(connect, table):
    clients = {key: connect(key) for key in CALLERS}
    for action, (grant, parameters) in table.items():
        if grant == "filtered":
            shown = {key for key, client in clients.items() if client.list_queues(**parameters).get("QueueUrls")}
            assert shown == HOLDERS["inspect"]
        else:
            allowed = {key for key, client in clients.items() if error_code(client, action, parameters) != DENIED}
            assert allowed == HOLDERS[grant], action


def test_a_channel_has_its_queues_permissions(guarded, jobs):
    sender, receiver = (Queue(sqs_as(guarded, key), jobs.url).channel("acme") for key in ("sender", "receiver"))
    sender.send("for acme")
    for forbidden in (sender.receive, receiver.send, lambda: sender.set(Paused="true")):
        with refused(DENIED, "is not authorized", 403):
            forbidden()
    assert bodies(receiver.receive()) == ["for acme"]


def test_only_a_grant_reveals_that_a_queue_does_not_exist(guarded, name):
    with refused(DENIED, status=403):
        sqs_as(guarded, "stranger").get_queue_url(QueueName=name)
    with refused(NO_SUCH_QUEUE):
        sqs_as(guarded, "sender").get_queue_url(QueueName=name)


def test_any_grant_may_create_what_exists(guarded, jobs, name):
    assert sqs_as(guarded, "receiver").create_queue(QueueName=name)["QueueUrl"] == jobs.url
    assert sqs_as(guarded, "receiver").create_queue(QueueName=f"{name}~a")["QueueUrl"] == f"{jobs.url}~a"
    with refused(DENIED, status=403):
        sqs_as(guarded, "stranger").create_queue(QueueName=name)


def test_messages_cannot_be_steered_into_a_queue_without_a_grant_to_send(guarded, jobs):
    theirs = Queue.create(sqs_as(guarded, "stranger"), f"theirs-{uuid.uuid4().hex}")
    with refused(DENIED, status=403):
        theirs.set(RedrivePolicy=redrive_policy(jobs))
    with refused(DENIED, status=403):
        theirs.sqs.start_message_move_task(SourceArn=theirs.arn, DestinationArn=jobs.arn)


def test_pages_hold_only_what_the_caller_may_see(guarded, sqs, name):
    for queue in (f"a-{name}", f"theirs-{name}-1", f"theirs-{name}-2"):
        sqs.create_queue(QueueName=queue)
    pages = sqs_as(guarded, "stranger").get_paginator("list_queues").paginate(PaginationConfig={"PageSize": 1})
    names = [url.rpartition("/")[2] for page in pages for url in page["QueueUrls"]]
    assert [each for each in names if name in each] == [f"theirs-{name}-1", f"theirs-{name}-2"]


def test_sts_names_the_key(guarded):
    identity = sqs_as(guarded, "partner", service="sts").get_caller_identity()
    assert identity["Arn"] == f"arn:aws:iam::{PARTNER_ACCOUNT}:user/partner"
    with refused("MissingAuthenticationToken", status=403):
        sqs_as(guarded, service="sts", signature_version=UNSIGNED).get_caller_identity()


def test_a_presigned_url_works_until_it_expires(guarded, jobs, monkeypatch):
    def fetch(change=str):
        parameters = {"QueueUrl": jobs.url, "MessageBody": "a+b é"}
        client = sqs_as(guarded, "sender", protocol="query")
        url = client.generate_presigned_url("send_message", parameters, ExpiresIn=3600, HttpMethod="GET")
        try:
            return urllib.request.urlopen(change(url), context=guarded.tls()).status
        except urllib.error.HTTPError as error:
            return error.status

    shift_clock(monkeypatch, -50)
    assert (fetch(), fetch(lambda url: url.replace("MessageBody=a", "MessageBody=b"))) == (200, 403)
    shift_clock(monkeypatch, -20)
    assert fetch() == 403
    monkeypatch.undo()
    assert bodies(jobs.receive()) == ["a+b é"]
