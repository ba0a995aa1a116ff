"""The Query protocol on the wire."""

import contextlib
import hashlib
import http.client
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, bodies
from harness.sdk import QUERY_ERA_ENVIRONMENT, aws_client, run_client, sqs_client

PROLOG = '<?xml version="1.0"?>'
XMLNS = 'xmlns="http://queue.amazonaws.com/doc/2012-11-05/"'


@pytest.fixture(scope="module")
def sqs(server):
    return sqs_client(server.url)


@pytest.fixture
def call(server):
    """Gives the status and the XML, with ID in place of the request's id."""

    def call(form, url="/", method="POST"):
        text = form if isinstance(form, str) else urlencode(form)
        target, body = (f"{urlsplit(url).path}?{text}", None) if method == "GET" else (urlsplit(url).path, text)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request(
                method, target, body, {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"}
            )
            response = connection.getresponse()
            assert response.headers["Content-Type"] == "text/xml"
            return response.status, response.read().decode().replace(response.headers["x-amzn-RequestId"], "ID")

    return call


def success(action, result=""):
    metadata = "<ResponseMetadata><RequestId>ID</RequestId></ResponseMetadata>"
    return 200, f"{PROLOG}<{action}Response {XMLNS}>{result}{metadata}</{action}Response>"


def code_of(answer):
    return answer[0], re.search("<Code>(.*)</Code>", answer[1])[1]


def test_a_query_era_boto3(server, name):
    run_client(server, QUERY_ERA_ENVIRONMENT / "bin/python", Path(__file__).with_name("query_era_tour.py"), name)


def test_only_an_action_with_output_has_a_result_even_an_empty_one(call, jobs):
    assert call("Action=ReceiveMessage", jobs.url) == success("ReceiveMessage", "<ReceiveMessageResult/>")
    assert call("Action=DeleteQueue", jobs.url, "GET") == success("DeleteQueue")
    assert call("Action=ReceiveMessage", jobs.url) == (
        400,
        f"{PROLOG}<ErrorResponse {XMLNS}><Error><Type>Sender</Type><Code>AWS.SimpleQueueService.NonExistentQueue</Code>"
        "<Message>The specified queue does not exist for this wsdl version.</Message><Detail/></Error>"
        "<RequestId>ID</RequestId></ErrorResponse>",
    )


def test_text_is_escaped(call, jobs):
    jobs.send('<a b="c">&\r\n')
    assert "<Body>&lt;a b=&quot;c&quot;&gt;&amp;&#xD;\n</Body>" in call("Action=ReceiveMessage", jobs.url)[1]


def test_the_path_names_the_queue_unless_a_parameter_does(call, jobs, name):
    call("Action=SendMessage&MessageBody=a+b%2B {raw}=", f"{jobs.url}~a%20b")
    call({"Action": "SendMessage", "MessageBody": "é", "QueueUrl": jobs.url}, "/000000000000/absent", "GET")
    assert bodies(jobs.channel("a%20b").receive()) + bodies(jobs.receive()) == ["a b+ {raw}=", "é"]
    answer = call(f"Action=GetQueueUrl&QueueName={name}", "/000000000000/absent")
    assert answer == success("GetQueueUrl", f"<GetQueueUrlResult><QueueUrl>{jobs.url}</QueueUrl></GetQueueUrlResult>")
    for action in ["CreateQueue&QueueName=new", "ListQueues", "Dance"]:
        assert code_of(call(f"Action={action}", jobs.url)) == (400, "InvalidAction")


def test_a_request_without_an_action_is_not_found(call):
    for form, method in [("", "GET"), ("Version=2012-11-05", "POST"), ("Action=ListQueues", "PUT")]:
        assert call(form, method=method) == (404, "<UnknownOperationException/>")


def test_entries_follow_their_numbers_whatever_their_order_in_the_form(call, jobs):
    prefix = "SendMessageBatchRequestEntry"
    form = {f"{prefix}.{number}.{field}": number for field in ["MessageBody", "Id"] for number in [10, 2, 1]}
    assert call(form | {"Action": "SendMessageBatch", "Colour.1.Of": "red"}, jobs.url)[0] == 200
    assert bodies(jobs.receive()) == ["1", "2", "10"]


def test_the_spellings_of_old_clients_work(call, jobs):
    call("Action=SetQueueAttributes&Attribute.Name=DelaySeconds&Attribute.Value=7", jobs.url)
    result = "<Attribute><Name>DelaySeconds</Name><Value>7</Value></Attribute>"
    assert result in call("Action=GetQueueAttributes&AttributeName=DelaySeconds", jobs.url)[1]
    answer = call("Action=DeleteMessageBatch&Entries=", jobs.url)
    assert code_of(answer) == (400, "AWS.SimpleQueueService.EmptyBatchRequest")


@pytest.mark.parametrize(
    "parameters, code",
    [
        ("DelaySeconds=soon", "MalformedInput"),
        ("DelaySeconds.1=1", "MalformedInput"),
        ("MessageGroupId=%zz", "MalformedInput"),
        ("MessageGroupId=%ff", "MalformedInput"),
        ("MessageBody.1=x", "MalformedInput"),
        ("MessageAttribute.one.Name=k", "MalformedInput"),
        ("MessageAttribute.1.Name=k&MessageAttribute.1.Value=v", "MalformedInput"),
        ("MessageAttribute.1.Value.DataType=String", "MissingParameter"),
        ("MessageAttribute=k", "MissingParameter"),
        ("MessageAttribute.1.Name=k&MessageAttribute.2.Name=k", "InvalidParameterValue"),
        pytest.param("a." * 10_000, "MalformedInput", id="deep"),
        pytest.param("a=1&" * 5000, "InvalidParameterValue", id="many"),
    ],
)
def test_a_malformed_form_is_refused(call, jobs, parameters, code):
    assert code_of(call(f"Action=SendMessage&MessageBody=x&{parameters}", jobs.url)) == (400, code)
    assert jobs.counts() == (0, 0, 0)


def test_what_xml_cannot_carry_is_replaced_and_the_digest_follows(server, jobs, name):
    Oci(server).find_queue(name).put(entry("a\x01b", properties={"k": "\uffff"}))
    message = Queue(sqs_client(server.url, "query"), jobs.url).receive_one(MessageAttributeNames=["All"])
    assert (message["Body"], message["MD5OfBody"]) == ("a\ufffdb", hashlib.md5("a\ufffdb".encode()).hexdigest())
    assert message["MessageAttributes"]["k"]["StringValue"] == "\ufffd"


def test_sts_names_the_account(server):
    identity = aws_client("sts", server.url).get_caller_identity()
    assert (identity["Account"], identity["Arn"]) == ("000000000000", "arn:aws:iam::000000000000:root")
