"""What a long run of traffic leaves on the disk."""

from harness.oci_sdk import Oci
from harness.queues import wait_for
from harness.server import Server, run_sluice
from harness.wire import Wire

MIB = 1 << 20
TEXTS = [f"body {number:03}".ljust(20_000, ".") for number in range(100)]


def log_bytes(data):
    try:
        return sum(path.stat().st_size for path in data.glob("shard-*/*.log"))
    except FileNotFoundError:  # The server has just reused a file.
        return log_bytes(data)


def pass_through(server, megabytes):
    wire = Wire(server.port)
    wire.call("CreateQueue", QueueName="busy")
    for _ in range(megabytes * 4):
        wire.call("SendMessage", QueueUrl="busy", MessageBody="x" * (MIB // 4))
        [message] = wire.call("ReceiveMessage", QueueUrl="busy")["Messages"]
        wire.call("DeleteMessage", QueueUrl="busy", ReceiptHandle=message["ReceiptHandle"])


def test_consumer_groups_share_each_body_through_cleaning_backup_and_restore(tmp_path):
    flags = ["--shards", "1", "--segment-bytes", "1MiB"]
    with Server(tmp_path, *flags) as server:
        queue = Oci(server).create_grouped_queue()
        groups = [queue.add_group() for _ in range(31)]
        for start in range(0, len(TEXTS), 20):
            queue.put(*TEXTS[start : start + 20])
        pass_through(server, megabytes=60)
        wait_for(lambda: log_bytes(server.data) < 20 * MIB)
    run_sluice("backup", "--data", server.data, tmp_path / "backup")
    assert (tmp_path / "backup").read_bytes().count(b"body 042") == 1

    (tmp_path / "restored").mkdir()
    restored = Server(tmp_path / "restored", *flags)
    run_sluice("restore", "--data", restored.data, tmp_path / "backup")
    assert log_bytes(restored.data) < 4 * MIB
    restored.port = server.port
    with restored:
        pass_through(restored, megabytes=30)
        wait_for(lambda: log_bytes(restored.data) < 20 * MIB)
        for group in (groups[0], groups[-1]):
            assert sorted(text for _ in range(5) for text in group.contents(limit=20)) == TEXTS
