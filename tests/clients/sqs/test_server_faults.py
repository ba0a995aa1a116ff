import pytest
from harness.queues import Queue, refused
from harness.sdk import sqs_client
from harness.server import Server


@pytest.mark.one_process
def test_a_failed_write_is_the_receivers_fault_so_that_sdks_retry(tmp_path, protocol):
    with Server(tmp_path, "--segment-bytes", "64KiB", "--shards", "1") as server:
        queue = Queue.create(sqs_client(server.url, protocol), "jobs")
        queue.send()
        (server.data / "shard-0").rename(tmp_path / "away")
        with refused("ServiceUnavailable", status=503) as caught:
            for _ in range(100):
                queue.send("x" * 60_000)
        assert caught.value.response["Error"]["Type"] == "Receiver"
        server.kill()
