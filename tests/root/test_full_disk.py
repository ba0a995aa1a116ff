"""A really full disk refuses sends, goes on serving receives and deletes, and recovers by itself."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.queues import Queue, wait_for
from harness.sdk import OFFLINE_ENVIRONMENT, sqs_client
from harness.server import Server, run_sluice
from harness.topics import Topic, sns_client
from harness.wire import Unanswered, Wire

os.environ.update(OFFLINE_ENVIRONMENT)

PADDING = "x" * 20_000


def try_send(wire, label):
    """Gives the labels of the messages sent, which are none if the disk is full."""
    labels = [f"{label}-{index}" for index in range(10)]
    entries = [{"Id": each, "MessageBody": f"{each} {PADDING}"} for each in labels]
    try:
        assert "Failed" not in wire.call("SendMessageBatch", QueueUrl="jobs", Entries=entries)
    except Unanswered as error:
        assert "disk is full" in str(error)
        return []
    return labels


def fill(port, producer):
    wire, sent = Wire(port), []
    while labels := try_send(wire, f"{producer}-{len(sent)}"):
        sent += labels
    return sent


def drain(wire, queue="jobs"):
    taken = []
    while batch := wire.call("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=10).get("Messages"):
        entries = [{"Id": message["Body"].split()[0], "ReceiptHandle": message["ReceiptHandle"]} for message in batch]
        assert "Failed" not in wire.call("DeleteMessageBatch", QueueUrl=queue, Entries=entries)
        taken += [entry["Id"] for entry in entries]
    return taken


@pytest.mark.parametrize("segment_bytes", ["32MiB", "1MiB"])
def test_a_disk_filled_by_sends_drains_and_recovers(disk, tmp_path, segment_bytes):
    with Server(tmp_path, "--segment-bytes", segment_bytes) as server:
        wire = Wire(server.port)
        wire.call("CreateQueue", QueueName="jobs")
        wire.call("SendMessage", QueueUrl="jobs", MessageBody="nobody takes this", DelaySeconds=900)
        with ThreadPoolExecutor(4) as pool:
            sent = [label for labels in pool.map(fill, [server.port] * 4, range(4)) for label in labels]
        assert disk.free_bytes() < 2 << 20
        assert "The disk is full" in server.output
        print(f"{len(sent) * len(PADDING) >> 20} MiB of messages filled the disk")

        server.crash_and_restart()
        wire = Wire(server.port)
        assert sorted(drain(wire)) == sorted(sent)
        wait_for(lambda: try_send(wire, "afterwards"))
    assert "11 messages" in run_sluice("check", "--data", server.data).stdout


def test_a_disk_filled_by_someone_else_recovers_once_they_make_room(disk, tmp_path):
    with Server(tmp_path) as server:
        wire = Wire(server.port)
        wire.call("CreateQueue", QueueName="jobs")
        sent = try_send(wire, "before")
        with open(disk.path / "ballast", "wb", buffering=0) as ballast:
            with pytest.raises(OSError, match="No space"):
                while ballast.write(bytes(1 << 16)):
                    pass
            os.fsync(ballast.fileno())
        sent += fill(server.port, "meanwhile")
        wire.call("CreateQueue", QueueName="another")
        assert sorted(drain(wire)) == sorted(sent)

        fill(server.port, "again")
        (disk.path / "ballast").unlink()
        wait_for(lambda: try_send(wire, "afterwards"))


def test_a_disk_filled_by_a_backlog_refuses_publishes_and_delivers_every_answered_one(disk, tmp_path):
    def try_publish(label):
        labels = [f"{label}-{index}" for index in range(10)]
        try:
            wire.publish(topic.arn, [{"Message": f"{each} {PADDING}"} for each in labels])
        except Unanswered as error:
            assert "disk is full" in str(error)
            return []
        return labels

    with Server(tmp_path) as server:
        wire, sqs = Wire(server.port), sqs_client(server.url)
        topic = Topic.create(sns_client(server.url), "orders")
        topic.subscribe_raw(Queue.create(sqs, "wide"))
        topic.subscribe_raw(Queue.create(sqs, "narrow", MaxQueueBytes=1 << 20))
        published = []
        while labels := try_publish(len(published)):
            published += labels
        assert disk.free_bytes() < 2 << 20

        server.crash_and_restart()
        wire, taken = Wire(server.port), {"wide": [], "narrow": []}

        def took_all():
            for queue, labels in taken.items():
                labels += drain(wire, queue)
            return all(len(labels) >= len(published) for labels in taken.values())

        wait_for(took_all)
        assert [sorted(labels) for labels in taken.values()] == [sorted(published)] * 2
        wait_for(lambda: try_publish("afterwards"))
