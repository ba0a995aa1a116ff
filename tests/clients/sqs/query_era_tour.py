"""Run by the Python that has a Query-era boto3, with a queue name as its argument."""

import json
import os
import sys

import boto3

[name] = sys.argv[1:]
sqs = boto3.resource("sqs", endpoint_url=os.environ["ENDPOINT"])
client = sqs.meta.client
assert client.meta.service_model.protocol == "query"

dead = sqs.create_queue(QueueName=f"{name}-dead.fifo", Attributes={"FifoQueue": "true"}, tags={"team": "a"})
policy = json.dumps({"deadLetterTargetArn": dead.attributes["QueueArn"], "maxReceiveCount": 1})
queue = sqs.create_queue(QueueName=f"{name}.fifo", Attributes={"FifoQueue": "true", "RedrivePolicy": policy})
assert list(sqs.queues.filter(QueueNamePrefix=name).page_size(1)) == [dead, queue]
assert list(dead.dead_letter_source_queues.all()) == [queue]
assert client.list_queue_tags(QueueUrl=dead.url)["Tags"] == {"team": "a"}

texts = ['<é "&">\r\n', "second"]
attributes = {"blob": {"DataType": "Binary", "BinaryValue": b"\x00\x01\x02\xff"}}
channel = sqs.get_queue_by_name(QueueName=f"{name}~a b.fifo")
entries = [
    {"Id": str(id), "MessageBody": text, "MessageDeduplicationId": str(id), "MessageAttributes": attributes}
    for id, text in enumerate(texts)
]
assert len(channel.send_messages(Entries=entries)["Successful"]) == 2

messages = queue.receive_messages(MaxNumberOfMessages=10, AttributeNames=["All"], MessageAttributeNames=["All"])
assert [message.body for message in messages] == texts
first, second = messages
assert (first.message_attributes, first.attributes["MessageGroupId"]) == (attributes, "a b")
assert first.md5_of_message_attributes == "3b1b4028306ffa157a32d5916f8f714b"
first.delete()
second.change_visibility(VisibilityTimeout=0)
assert queue.receive_messages() == []
assert [message.body for message in dead.receive_messages(WaitTimeSeconds=20)] == ["second"]

queue.delete()
try:
    queue.reload()
except client.exceptions.QueueDoesNotExist:
    sys.exit(0)
sys.exit("The deleted queue still answers")
