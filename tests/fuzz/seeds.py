"""Writes a few valid inputs for each fuzz target, under the directory given."""

import json
import sys
from pathlib import Path


def http(line, body="", **headers):
    fields = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
    return f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: $L\r\n{fields}\r\n{body}"


def sqs(action, **members):
    return http("POST /", json.dumps(members), X_Amz_Target=f"AmazonSQS.{action}")


def oci(method, path, **members):
    return http(f"{method} /20210201/{path}", json.dumps(members) if members else "")


def frame(command, body="", **headers):
    return "".join(
        [command, *(f"\n{name.replace('_', '-')}:{value}" for name, value in headers.items()), f"\n\n{body}\0"]
    )


ARN = "arn:aws:sqs:us-east-1:000000000000:"
CONDITIONS = {
    "IpAddress": {"aws:SourceIp": ["127.0.0.0/8", "::1/128"]},
    "StringLikeIfExists": {"aws:PrincipalArn": "arn:*:user/k?y"},
    "DateLessThan": {"aws:CurrentTime": "2030-01-01T00:00:00Z"},
    "Bool": {"aws:SecureTransport": True},
    "NumericLessThan": {"aws:EpochTime": 2e9},
}
POLICY = json.dumps(
    {"Statement": {"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sqs:*", "Condition": CONDITIONS}}
)
ATTRIBUTES = {"n": {"DataType": "Number", "StringValue": "1.50e3"}, "b": {"DataType": "Binary", "BinaryValue": "AAE="}}
REDRIVE = json.dumps({"deadLetterTargetArn": ARN + "d", "maxReceiveCount": 1})
FORMS = [
    "Action=SendMessageBatch&QueueUrl=q&SendMessageBatchRequestEntry.1.Id=a"
    "&SendMessageBatchRequestEntry.1.MessageBody=%C3%A9+x&SendMessageBatchRequestEntry.1.MessageAttribute.1.Name=n"
    "&SendMessageBatchRequestEntry.1.MessageAttribute.1.Value.DataType=String"
    "&SendMessageBatchRequestEntry.1.MessageAttribute.1.Value.StringValue=v",
    "Action=ReceiveMessage&QueueUrl=q&AttributeName.1=All&MessageAttributeName=All&WaitTimeSeconds=1",
    "Action=CreateQueue&QueueName=r&Attribute.1.Name=DelaySeconds&Attribute.1.Value=1&Tag.1.Key=a&Tag.1.Value=b",
]
RECEIVE = {"MaxNumberOfMessages": 10, "AttributeNames": ["All"], "MessageAttributeNames": ["All"]}
OCI_QUEUE = oci(
    "POST",
    "queues",
    displayName="q",
    compartmentId="c",
    deadLetterQueueDeliveryCount=1,
    capabilities=[{"type": "CONSUMER_GROUPS"}],
)
PUT = oci(
    "POST",
    "queues/$Q/messages",
    messages=[{"content": "x", "metadata": {"channelId": "a", "customProperties": {"k": "1"}}}],
)
SIGV4 = "key/20231114/us-east-1/sqs/aws4_request"

SEEDS = {
    "actions": [
        [
            sqs("CreateQueue", QueueName="q", Attributes={"Partitions": "2", "MaxQueueBytes": "9000"}, tags={"a": "b"}),
            sqs("SendMessage", QueueUrl="q~a", MessageBody="é", MessageAttributes=ATTRIBUTES, DelaySeconds=1),
            sqs("ReceiveMessage", QueueUrl="http://h/000000000000/q~a*", WaitTimeSeconds=2, **RECEIVE),
            sqs("ChangeMessageVisibility", QueueUrl="q", ReceiptHandle="$R", VisibilityTimeout=5),
            sqs("DeleteMessageBatch", QueueUrl="q", Entries=[{"Id": "a", "ReceiptHandle": "$R"}]),
        ],
        [
            sqs("CreateQueue", QueueName="q.fifo", Attributes={"FifoQueue": "true"}),
            sqs("SendMessage", QueueUrl="q.fifo", MessageBody="x", MessageGroupId="g", MessageDeduplicationId="d"),
            sqs("SetQueueAttributes", QueueUrl="q~g.fifo", Attributes={"Weight": "2", "MaxReceivesPerSecond": "0.5"}),
            sqs("ReceiveMessage", QueueUrl="q.fifo", ReceiveRequestAttemptId="t", **RECEIVE),
            sqs("GetQueueAttributes", QueueUrl="q~g.fifo", AttributeNames=["All"]),
        ],
        [
            sqs("CreateQueue", QueueName="d"),
            sqs("CreateQueue", QueueName="q", Attributes={"RedrivePolicy": REDRIVE, "VisibilityTimeout": "0"}),
            sqs("SendMessage", QueueUrl="q", MessageBody="x"),
            *[sqs("ReceiveMessage", QueueUrl="q")] * 2,
            sqs("StartMessageMoveTask", SourceArn=ARN + "d", MaxNumberOfMessagesPerSecond=1),
            sqs("ListMessageMoveTasks", SourceArn=ARN + "d"),
        ],
        [
            sqs("CreateQueue", QueueName="q", Attributes={"Policy": POLICY}),
            sqs("AddPermission", QueueUrl="q", Label="a", AWSAccountIds=["1" * 12], Actions=["*"]),
            sqs("ListQueues", MaxResults=1),
            *[http("POST /", form, Content_Type="application/x-www-form-urlencoded") for form in FORMS],
            sqs("PurgeQueue", QueueUrl="q"),
            sqs("DeleteQueue", QueueUrl="q"),
        ],
        [
            OCI_QUEUE,
            PUT,
            oci("GET", "queues/$Q/messages?limit=2&channelFilter=a*&timeoutInSeconds=1&visibilityInSeconds=2"),
            oci("PUT", "queues/$Q/messages/$R", visibilityInSeconds=0),
            oci("POST", "queues/$Q/messages/actions/deleteMessages", entries=[{"receipt": "$R"}]),
            oci("GET", "queues/$Q-dlq/stats?channelId=a"),
            oci("GET", "queues/$Q/channels?limit=1"),
        ],
        [
            OCI_QUEUE,
            oci("POST", "consumerGroups", queueId="$Q", displayName="g", filter=":k > 0"),
            PUT,
            oci("PUT", "queues/$Q", freeformTags={"a": "b"}, definedTags={"n": {"a": 1}}, channelConsumptionLimit=5),
            oci("POST", "queues/$Q/actions/purge", purgeType="BOTH", channelIds=["a"]),
            oci("GET", "consumerGroups?sortBy=displayName&sortOrder=ASC&limit=1"),
            oci("DELETE", "queues/$Q"),
            oci("GET", "workRequests?limit=1"),
        ],
        [
            "POST /?Action=ListQueues HTTP/1.1\r\nHost: [::1]:1\r\nTransfer-Encoding: chunked\r\n"
            "Expect: 100-continue\r\nOrigin: http://[::1]:1\r\n\r\n3;x=y\r\na=b\r\n0\r\nT: t\r\n\r\n"
        ],
    ],
    "forms": [[form] for form in FORMS],
    "stomp": [
        [
            frame("CONNECT", accept_version=version, heart_beat="100,100"),
            frame("SUBSCRIBE", destination="$Q/a*", id="s\\c", ack="client-individual", prefetch_count=2, visibility=1),
            frame("SEND", "é", destination="$Q/a", content_length=2, receipt="r"),
            frame("NACK", id="$R", message_id="$R") + "\r\n" + frame("ACK", id="$R", message_id="$R"),
            frame("UNSUBSCRIBE", id="s\\c") + frame("DISCONNECT", receipt="r"),
        ]
        for version in ("1.0", "1.1,1.2")
    ],
    "filters": [
        [':a = "x" AND NOT (:a < -1.5 OR :b)', "x"],
        ['hasPrefix(:a, "x") OR hasSuffix(:a, "\\"") OR :a >= 2', "7"],
    ],
    "signatures": [
        [POLICY],
        [
            http(
                "POST /a/../b%20c?x=1&y",
                "{}",
                X_Amz_Date="20231114T221320Z",
                Authorization=f"AWS4-HMAC-SHA256 Credential={SIGV4}, SignedHeaders=host;x-amz-date, Signature=00",
            )
        ],
        [
            http(
                f"GET /?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential={SIGV4}&X-Amz-Date=20231114T221320Z"
                "&X-Amz-Expires=60&X-Amz-SignedHeaders=host&X-Amz-Signature=00"
            )
        ],
        [
            http(
                "GET /20210201/queues?a=%C3%A9|",
                date="Tue, 14 Nov 2023 22:13:20 GMT",
                Authorization='Signature algorithm="rsa-sha256",headers="date (request-target) host",'
                'keyId="t/u/$F",signature="AAAA"',
            )
        ],
    ],
    "receipts": [["\1" * 24 + "\0" * 60], ["A" * 80]],
    "recovery": [[chr(file) + "\1" + chr(block) + "\x40x"] for file in range(6) for block in range(4)],
}

for target, inputs in SEEDS.items():
    corpus = Path(sys.argv[1]) / target
    corpus.mkdir(parents=True, exist_ok=True)
    for index, pieces in enumerate(inputs):
        (corpus / f"seed-{index}").write_bytes("\x1e".join(pieces).encode())
