"""What SDKs hide, or refuse to send."""

import http.client
import json
import uuid
from urllib.parse import urlsplit

import pytest
from harness.node import run_node_tests
from harness.sdk import sqs_client

CORAL = "com.amazon.coral.service#"


@pytest.fixture(scope="module")
def sqs(server):
    return sqs_client(server.url)


@pytest.fixture
def post(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)

    def post(action, body, path="/"):
        headers = {"X-Amz-Target": f"AmazonSQS.{action}"}
        connection.request("POST", path, body if isinstance(body, bytes) else json.dumps(body), headers)
        response = connection.getresponse()
        assert response.headers["Content-Type"] == "application/x-amz-json-1.0"
        return response, json.loads(response.read().decode())

    yield post
    connection.close()


def test_the_javascript_sdk(server):
    run_node_tests("sqs.test.js", server)


def test_every_response_has_a_request_id_of_its_own(post):
    ids = [post(action, {})[0].headers["x-amzn-RequestId"] for action in ["ListQueues", "SendMessage", "Dance"] * 2]
    assert len(set(ids)) == 6
    assert ids == [str(uuid.UUID(id, version=4)) for id in ids]


def test_an_error_is_named_in_both_the_body_and_a_header(post):
    response, output = post("GetQueueUrl", {"QueueName": "absent"})
    assert response.headers["x-amzn-query-error"] == "AWS.SimpleQueueService.NonExistentQueue;Sender"
    assert "x-amzn-ErrorType" not in response.headers
    assert output == {"__type": "com.amazonaws.sqs#QueueDoesNotExist", "message": "The specified queue does not exist."}


@pytest.mark.parametrize("action", ["Dance", "\xff" * 300, "GetCallerIdentity"])
def test_an_unknown_action_is_refused(post, action):
    response, output = post(action, {})
    assert (response.status, output["__type"]) == (400, CORAL + "UnknownOperationException")
    assert response.headers["x-amzn-query-error"] == "InvalidAction;Sender"


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"{} {}",
        b'{"MessageBody": "\xff"}',
        b'{"MessageBody": "\\ud800"}',
        pytest.param(b'{"a":' * 10_000, id="deep"),
        {"QueueUrl": 1},
        {"DelaySeconds": "1"},
        {"DelaySeconds": 1.5},
        {"DelaySeconds": 2**63},
        {"Entries": [None]},
        {"Entries": [{"Id": "a", "MessageAttributes": {"k": {"StringValue": 1}}}]},
        {"MessageAttributes": {"k": "v"}},
    ],
)
def test_bad_json_or_a_wrong_type_is_refused_before_anything_else(post, body):
    response, output = post("SendMessageBatch", body)
    assert (response.status, output["__type"]) == (400, CORAL + "SerializationException")
    assert response.headers["x-amzn-query-error"] == "MalformedInput;Sender"
    assert output["Message"]


@pytest.mark.parametrize(
    "action, given, missing",
    [
        ("CreateQueue", {}, "QueueName"),
        ("ReceiveMessage", {}, "QueueUrl"),
        ("SendMessage", {"QueueUrl": "absent"}, "MessageBody"),
        ("ChangeMessageVisibility", {"QueueUrl": "absent", "ReceiptHandle": "x"}, "VisibilityTimeout"),
    ],
)
def test_a_missing_parameter_is_named(post, action, given, missing):
    _, output = post(action, given)
    assert output["__type"] == CORAL + "MissingRequiredParameterException"
    assert missing in output["message"]


def test_null_and_unknown_members_are_ignored(post, jobs):
    post("SendMessage", {"QueueUrl": jobs.url, "MessageBody": "x", "DelaySeconds": None, "Colour": [1]})
    assert jobs.counts() == (1, 0, 0)


def test_empty_lists_and_maps_are_left_out(post, jobs):
    given = {"QueueUrl": jobs.url, "QueueNamePrefix": "absent", "SourceArn": jobs.arn}
    listings = ["ListQueues", "ListQueueTags", "ListDeadLetterSourceQueues", "ListMessageMoveTasks"]
    for action in [*listings, "GetQueueAttributes", "ReceiveMessage"]:
        assert post(action, given)[1] == {}


def test_the_largest_message_fits_with_every_character_escaped(post, jobs):
    body = json.dumps({"QueueUrl": jobs.url, "MessageBody": "?"}).replace("?", "\\u0078" * (1 << 20))
    post("SendMessage", body.encode())
    assert jobs.receive_one()["Body"] == "x" * (1 << 20)


def test_the_path_names_the_queue_unless_the_input_does(post, jobs):
    path = urlsplit(jobs.url).path
    assert post("ReceiveMessage", b"", path)[1] == {}
    post("SendMessage", {"MessageBody": "x"}, f"{path}~a%20b")
    post("SendMessage", {"MessageBody": "x", "QueueUrl": jobs.url}, "/000000000000/absent")
    assert (jobs.counts(), jobs.channel("a%20b").counts()) == ((2, 0, 0), (1, 0, 0))


def test_a_binary_value_must_be_base64(post, jobs):
    attributes = {"k": {"DataType": "Binary", "BinaryValue": "not base64!"}}
    _, output = post("SendMessage", {"QueueUrl": jobs.url, "MessageBody": "x", "MessageAttributes": attributes})
    assert "base64" in output["message"]


def test_a_list_of_names_has_a_limit(post, jobs):
    assert post("ReceiveMessage", {"QueueUrl": jobs.url, "MessageAttributeNames": ["x"] * 1000})[1] == {}
    _, output = post("ReceiveMessage", {"QueueUrl": jobs.url, "MessageAttributeNames": ["x"] * 1001})
    assert "at most 1000" in output["message"]
