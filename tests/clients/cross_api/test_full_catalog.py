"""A catalog that is above its share of --memory-bytes opens, refuses to grow, and does all else."""

import pytest
from harness import oci_sdk
from harness.guarded import master_key_line
from harness.oci_sdk import Oci
from harness.queues import Queue, redrive_policy, refused, wait_for
from harness.sdk import sqs_client
from harness.server import Server

pytestmark = pytest.mark.one_process

TAGS = {f"{index:0128}": "v" * 256 for index in range(50)}


def no_memory():
    return refused("ServiceUnavailable", "no memory left", status=503)


def test_only_growth_is_refused(tmp_path):
    (tmp_path / "master.keys").write_text(master_key_line())
    (tmp_path / "sluice.toml").write_text('[[queues]]\nname = "declared"\n')
    with Server(tmp_path, "--master-key-file", "master.keys") as server:
        sqs, sdk = sqs_client(server.url), Oci(server)
        large = [sqs.create_queue(QueueName=f"large-{index}", tags=TAGS)["QueueUrl"] for index in range(300)]
        dead = Queue.create(sqs, "dead")
        jobs = Queue.create(sqs, "jobs", RedrivePolicy=redrive_policy(dead))
        jobs.channel("ruled").set(Weight=2)
        events = sdk.create_grouped_queue()
        server.flags += ["--memory-bytes", str(300 << 20), "--config", "sluice.toml"]
        server.crash_and_restart()
        sqs.get_queue_url(QueueName="declared")

        with no_memory():
            Queue.create(sqs, "more")
        with no_memory():
            sqs.tag_queue(QueueUrl=jobs.url, Tags={"one": "more"})
        with no_memory():
            jobs.channel("other").set(Weight=2)
        for create in (sdk.create_queue, events.add_group):
            with oci_sdk.refused(400, "LimitExceeded", "memory"):
                create()

        jobs.set(VisibilityTimeout=43200)
        jobs.channel("ruled").set(Weight=1000)
        sqs.untag_queue(QueueUrl=large[0], TagKeys=list(TAGS)[:1])
        events.change(visibility_in_seconds=600)
        events.purge()
        sdk.admin.delete_queue(events.id)
        jobs.send()
        jobs.receive_one(VisibilityTimeout=0)
        jobs.receive()
        wait_for(lambda: dead.counts() == (1, 0, 0))

        for url in large[:100]:
            sqs.delete_queue(QueueUrl=url)
        Queue.create(sqs, "more")


def test_a_flood_of_queues_leaves_room_to_pause_a_channel(tmp_path):
    with Server(tmp_path, "--memory-bytes", "64MiB", memory=True) as server:
        sqs = sqs_client(server.url)
        jobs = Queue.create(sqs, "jobs")
        for partitions in (64, 1):
            with no_memory():
                for index in range(1000):
                    Queue.create(sqs, f"q{partitions}-{index}", Partitions=partitions)
        for index in range(10):
            jobs.channel(f"noisy-{index}").set(Paused="true")
        assert jobs.channel("noisy-9").attributes("Paused") == {"Paused": "true"}
