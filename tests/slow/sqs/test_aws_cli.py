import json

import pytest
from harness.sdk import run_client
from harness.toolchains import conda_packages


def test_a_tour(either_server):
    program = conda_packages("awscli=2.36.47") / "bin/aws"

    def aws(words, *arguments):
        output = run_client(
            either_server, program, "--endpoint-url", either_server.url, "--output", "json", *words.split(), *arguments
        )
        return json.loads(output or "{}")

    assert aws("sts get-caller-identity")["Account"] == "000000000000"
    urls = [aws(f"sqs create-queue --queue-name {name} --tags team=a")["QueueUrl"] for name in ["a", "b", "c"]]
    assert aws("sqs list-queues --page-size 2")["QueueUrls"] == urls
    queue = f"--queue-url {urls[0]}"
    assert aws(f"sqs list-queue-tags {queue}")["Tags"] == {"team": "a"}

    aws(f"sqs set-queue-attributes {queue}~acme --attributes Weight=3")
    assert aws(f"sqs get-queue-attributes {queue}~acme --attribute-names Weight")["Attributes"] == {"Weight": "3"}

    attributes = {"k": {"DataType": "String", "StringValue": "x"}}
    aws(f"sqs send-message {queue}~acme --message-attributes", json.dumps(attributes), "--message-body", "é & <b>")
    [message] = aws(f"sqs receive-message {queue} --attribute-names All --message-attribute-names All")["Messages"]
    assert (message["Body"], message["MessageAttributes"]) == ("é & <b>", attributes)
    assert message["Attributes"]["MessageGroupId"] == "acme"
    aws(f"sqs delete-message {queue} --receipt-handle", message["ReceiptHandle"])

    aws(f"sqs delete-queue {queue}")
    with pytest.raises(AssertionError, match=r"AWS\.SimpleQueueService\.NonExistentQueue"):
        aws(f"sqs purge-queue {queue}")
