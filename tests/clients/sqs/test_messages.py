import hashlib
import time
import uuid

import pytest
from harness.queues import Queue, bodies, channel_of, outcomes, refused
from harness.sdk import sqs_client

MIB = 1 << 20


def test_a_message_is_sent_received_and_deleted(sqs, jobs):
    sent = jobs.send("héllo")
    assert sent.keys() == {"MessageId", "MD5OfMessageBody", "ResponseMetadata"}
    assert sent["MD5OfMessageBody"] == "be50e8478cf24ff3595bc7307fb91b50"
    assert str(uuid.UUID(sent["MessageId"], version=4)) == sent["MessageId"]

    [message] = sqs.receive_message(QueueUrl=jobs.url)["Messages"]
    assert message == {
        "MessageId": sent["MessageId"],
        "ReceiptHandle": message["ReceiptHandle"],
        "MD5OfBody": sent["MD5OfMessageBody"],
        "Body": "héllo",
    }
    assert jobs.counts() == (0, 1, 0)
    jobs.delete(message)
    assert jobs.counts() == (0, 0, 0)
    assert "Messages" not in sqs.receive_message(QueueUrl=jobs.url)


@pytest.mark.parametrize(
    "body",
    [" ", ' \t"quoted" \\ <a>&amp;\r\n', "\x7f\ud7ff\ue000\ufffd\U00010000\U0010ffff", "a" + "😀" * 99, "x\n" * 999],
    ids=["space", "escapes", "edges", "wide", "lines"],
)
def test_a_body_comes_back_byte_for_byte(jobs, body):
    jobs.send(body)
    message = jobs.receive_one()
    assert (message["Body"], message["MD5OfBody"]) == (body, hashlib.md5(body.encode()).hexdigest())


@pytest.mark.parametrize("character", [0x00, 0x08, 0x0B, 0x1F, 0xFFFE, 0xFFFF])
def test_a_forbidden_character_is_found_wherever_it_stands(sqs, jobs, character):
    for before in ["", "a" * 63, "a" * 64, "a" * 63 + "é" + "a" * 100]:
        for after in ["", "z" * 200]:
            with refused("InvalidMessageContents", f"U+{character:04X}") as caught:
                jobs.send(before + chr(character) + after)
            assert caught.type is sqs.exceptions.InvalidMessageContents
    assert jobs.counts() == (0, 0, 0)


@pytest.mark.parametrize("character", ["x", "é", "\n"])
def test_a_message_may_have_exactly_one_mebibyte(jobs, character):
    body = character * (MIB // len(character.encode()))
    jobs.send(body)
    assert jobs.receive_one()["Body"] == body
    with refused("InvalidParameterValue", f"Message must be shorter than {MIB} bytes"):
        jobs.send(body + "x")


@pytest.mark.parametrize("value_bytes", [99, 100, 101])
def test_attributes_count_toward_the_queues_size_limit(make_queue, value_bytes):
    queue = make_queue(MaximumMessageSize=1024)
    attributes = {"né": {"DataType": "Binary.raw", "BinaryValue": b"\xff" * value_bytes}}
    room = 1024 - 3 - 10 - value_bytes
    queue.send("x" * room, MessageAttributes=attributes)
    with refused("InvalidParameterValue", "Message must be shorter than 1024 bytes"):
        queue.send("x" * (room + 1), MessageAttributes=attributes)


def test_an_empty_body_is_refused(jobs):
    with refused("MissingParameter", "MessageBody"):
        jobs.send("")


@pytest.mark.parametrize(
    "parameter, value",
    [
        ("DelaySeconds", -1),
        ("DelaySeconds", 901),
        ("MessageGroupId", ""),
        ("MessageGroupId", "a b"),
        ("MessageGroupId", "é" * 99),
        ("MessageGroupId", "x" * 129),
        ("MessageDeduplicationId", "once"),
    ],
)
def test_a_bad_send_parameter_is_refused(jobs, parameter, value):
    with refused("InvalidParameterValue", parameter):
        jobs.send(**{parameter: value})
    assert jobs.counts() == (0, 0, 0)


@pytest.mark.parametrize(
    "parameter, values",
    [("MaxNumberOfMessages", [0, 11]), ("VisibilityTimeout", [-1, 43201]), ("WaitTimeSeconds", [-1, 21, 2**32])],
)
def test_a_bad_receive_parameter_is_refused(sqs, jobs, parameter, values):
    jobs.send()
    for value in values:
        with refused("InvalidParameterValue", parameter):
            sqs.receive_message(QueueUrl=jobs.url, **{parameter: value})
    assert jobs.counts() == (1, 0, 0)


def test_a_receive_gives_the_oldest_messages_up_to_the_number_asked_for(sqs, jobs):
    jobs.send_all("abcdef")
    assert bodies(sqs.receive_message(QueueUrl=jobs.url)["Messages"]) == ["a"]
    assert bodies(jobs.receive(3)) == ["b", "c", "d"]
    assert bodies(jobs.receive(10, VisibilityTimeout=0)) == ["e", "f"]


def test_a_group_on_a_standard_queue_blocks_and_deduplicates_nothing(jobs):
    group = "".join(map(chr, range(0x21, 0x7F))).ljust(128, "x")
    jobs.send_all(["same", "same"], MessageGroupId=group)
    assert [channel_of(jobs.receive_one()) for _ in range(2)] == [group, group]


def test_a_quiet_group_does_not_wait_for_a_noisy_ones_backlog(jobs):
    jobs.send_all(range(40), MessageGroupId="noisy")
    jobs.receive()
    jobs.send("urgent", MessageGroupId="quiet")
    assert "urgent" in bodies(jobs.receive(2))
    assert len(jobs.receive()) == 10


def test_a_messages_own_delay_even_zero_replaces_the_queues(make_queue):
    queue = make_queue(DelaySeconds=900)
    queue.send("held")
    queue.send("now", DelaySeconds=0)
    assert queue.counts() == (1, 0, 1)
    assert bodies(queue.receive()) == ["now"]


def test_messages_leases_and_settings_survive_a_crash(own_server):
    queue = Queue.create(sqs_client(own_server.url), "jobs", VisibilityTimeout=600)
    attributes = {"k": {"DataType": "String", "StringValue": "x"}}
    queue.send_all(["deleted", "held"])
    waiting = queue.send("waiting", MessageAttributes=attributes)
    queue.send("delayed", DelaySeconds=900)
    deleted, held = queue.receive(2)
    queue.delete(deleted)
    queue.set(MaximumMessageSize=2048)
    before = queue.attributes()

    own_server.crash_and_restart()
    assert queue.attributes() == before
    [message] = queue.receive(MessageAttributeNames=["All"])
    assert (message["MessageId"], message["MessageAttributes"]) == (waiting["MessageId"], attributes)
    queue.hide(held, 0)
    again = queue.receive_one()
    assert again["MessageId"] == held["MessageId"]
    assert again["Attributes"] == held["Attributes"] | {"ApproximateReceiveCount": "2"}


def test_a_delay_runs_on_while_the_server_is_down(own_server):
    queue = Queue.create(sqs_client(own_server.url), "jobs")
    queue.send(DelaySeconds=1)
    own_server.stop()
    time.sleep(1.1)
    own_server.start()
    assert queue.counts() == (1, 0, 0)


@pytest.mark.one_process
def test_two_installations_give_different_message_ids(own_server, tmp_path):
    def first_id():
        return Queue.create(sqs_client(own_server.url), "jobs").send()["MessageId"]

    first = first_id()
    own_server.stop()
    own_server.data.rename(tmp_path / "old")
    own_server.start()
    assert first_id() != first


def test_a_message_that_would_expire_before_it_is_due_is_refused(make_queue):
    jobs = make_queue(MessageRetentionPeriod=60, DelaySeconds=60)
    with refused("InvalidParameterValue", "MessageRetentionPeriod"):
        jobs.send()
    batch = jobs.send_batch([{"MessageBody": "x", "DelaySeconds": delay} for delay in (60, 59, 900, 0)])
    assert outcomes(batch) == ["InvalidParameterValue", "ok", "InvalidParameterValue", "ok"]
    assert jobs.counts() == (1, 0, 1)
