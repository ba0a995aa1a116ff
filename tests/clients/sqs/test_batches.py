import hashlib

import pytest
from harness.queues import bodies, numbered, outcomes, refused

ENTRY_FIELDS = {
    "send_message_batch": {"MessageBody": "hello"},
    "delete_message_batch": {"ReceiptHandle": "handle"},
    "change_message_visibility_batch": {"ReceiptHandle": "handle", "VisibilityTimeout": 0},
}


@pytest.mark.parametrize("action", ENTRY_FIELDS)
@pytest.mark.parametrize(
    "ids, error",
    [
        ([], "EmptyBatchRequest"),
        (list("abcdefghijk"), "TooManyEntriesInBatchRequest"),
        (["a", ""], "InvalidBatchEntryId"),
        (["a", "b.c"], "InvalidBatchEntryId"),
        (["a", "x" * 81], "InvalidBatchEntryId"),
        (["a", "b", "a"], "BatchEntryIdsNotDistinct"),
    ],
)
def test_bad_ids_fail_the_whole_batch(sqs, jobs, action, ids, error):
    with refused(f"AWS.SimpleQueueService.{error}") as caught:
        getattr(sqs, action)(QueueUrl=jobs.url, Entries=[{"Id": id, **ENTRY_FIELDS[action]} for id in ids])
    assert caught.type is getattr(sqs.exceptions, error)
    assert jobs.counts() == (0, 0, 0)


def test_ids_are_compared_exactly_and_only_each_entry_must_fit_the_queues_limit(sqs, make_queue):
    queue = make_queue(MaximumMessageSize=1024)
    ids = ["a", "A", "-_0".ljust(80, "x")]
    reply = sqs.send_message_batch(QueueUrl=queue.url, Entries=[{"Id": id, "MessageBody": "x" * 1024} for id in ids])
    assert [result["Id"] for result in reply["Successful"]] == ids


def test_a_batch_may_hold_exactly_one_mebibyte(jobs):
    half = "x" * (1 << 19)
    with refused("AWS.SimpleQueueService.BatchRequestTooLong", "1048577"):
        jobs.send_all([half, half, "x"])
    assert jobs.counts() == (0, 0, 0)
    jobs.send_all([half, half])
    assert bodies(jobs.receive()) == [half, half]


@pytest.mark.parametrize("partitions", [1, 8])
def test_each_result_belongs_to_its_entry(make_queue, partitions):
    queue = make_queue(Partitions=partitions)
    reply = queue.send_batch([{"MessageBody": str(index), "MessageGroupId": f"g{index}"} for index in range(10)])
    assert outcomes(reply) == ["ok"] * 10 and "Failed" not in reply
    for result in reply["Successful"]:
        message = queue.channel(f"g{result['Id']}").receive_one()
        assert (message["Body"], message["MessageId"]) == (result["Id"], result["MessageId"])
        assert result["MD5OfMessageBody"] == hashlib.md5(result["Id"].encode()).hexdigest()


def test_a_bad_message_fails_alone(make_queue):
    queue = make_queue(MaximumMessageSize=1024)
    reply = queue.send_batch(
        [
            {"MessageBody": "first"},
            {"MessageBody": ""},
            {"MessageBody": "\0"},
            {"MessageBody": "x" * 1025},
            {"MessageBody": "x", "DelaySeconds": 901},
            {"MessageBody": "x", "MessageDeduplicationId": "only-for-fifo"},
            {"MessageBody": "x", "MessageAttributes": {"n": {"DataType": "Number", "StringValue": "many"}}},
            {"MessageBody": "last", "MessageAttributes": {"k": {"DataType": "String", "StringValue": "x"}}},
        ]
    )
    assert outcomes(reply) == ["ok", "EmptyValue", "InvalidMessageContents", *["InvalidParameterValue"] * 4, "ok"]
    assert all(failure["SenderFault"] and failure["Message"] for failure in reply["Failed"])
    digests = [result.get("MD5OfMessageAttributes") for result in reply["Successful"]]
    assert digests == [None, "a45daa70926828a2f0a1db3418e6feb4"]
    assert bodies(queue.receive()) == ["first", "last"]


def test_a_batch_succeeds_even_if_every_entry_fails(jobs):
    reply = jobs.send_batch([{"MessageBody": ""}])
    assert outcomes(reply) == ["EmptyValue"] and "Successful" not in reply


@pytest.mark.parametrize("partitions", [1, 8])
def test_a_bad_handle_fails_alone_in_a_delete(sqs, make_queue, partitions):
    queue = make_queue(Partitions=partitions)
    handles = ["", "nonsense"]
    for channel in map(queue.channel, "abcdef"):
        channel.send()
        handles.append(channel.receive_one()["ReceiptHandle"])
    entries = numbered({"ReceiptHandle": handle} for handle in [*handles, handles[-1]])
    reply = sqs.delete_message_batch(QueueUrl=queue.url, Entries=entries)
    assert outcomes(reply) == ["MissingParameter", "ReceiptHandleIsInvalid", *["ok"] * 7]
    assert queue.counts() == (0, 0, 0)


def test_visibility_changes_apply_in_order_and_fail_alone(sqs, jobs):
    jobs.send_all(["released", "kept", "deleted"])
    released, kept, deleted = ({"ReceiptHandle": message["ReceiptHandle"]} for message in jobs.receive())
    jobs.delete(deleted)
    entries = [
        kept,
        kept | {"VisibilityTimeout": 43201},
        deleted | {"VisibilityTimeout": 0},
        {"ReceiptHandle": "nonsense", "VisibilityTimeout": 0},
        released | {"VisibilityTimeout": 600},
        released | {"VisibilityTimeout": 0},
    ]
    reply = sqs.change_message_visibility_batch(QueueUrl=jobs.url, Entries=numbered(entries))
    assert outcomes(reply) == ["MissingParameter", *["InvalidParameterValue"] * 2, "ReceiptHandleIsInvalid", "ok", "ok"]
    assert bodies(jobs.receive()) == ["released"]
