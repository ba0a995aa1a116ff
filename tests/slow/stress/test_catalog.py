"""Floods of queues, tags, policies and rules, and the answers that list them."""

import json
import re
import urllib.request
from pathlib import Path

import pytest
from harness.admin import Admin
from harness.oci_sdk import Oci
from harness.queues import Queue, redrive_policy
from harness.sdk import sqs_client
from harness.server import Server
from harness.transit import limited
from harness.wire import Unanswered, Wire

pytestmark = pytest.mark.timeout(900)

MIB = 1 << 20
CATALOG_BYTES = 30 * MIB  # A tenth of the bound.
LARGEST_TAGS = {f"{index:0128}": "v" * 256 for index in range(50)}
STATEMENT = {"Effect": "Allow", "Principal": {"AWS": [f"{n:012}" for n in range(50)]}, "Action": "sqs:SendMessage"}


def memory_of(server, kind):
    return int(re.search(rf"{kind}:\s+(\d+) kB", Path(f"/proc/{server.process.pid}/status").read_text())[1]) << 10


def add_queue(wire, number):
    wire.call("CreateQueue", QueueName=f"q{number}")


def add_used_queue(wire, number):
    add_queue(wire, number)
    wire.call("ReceiveMessage", QueueUrl=f"q{number}")


def add_large_tags(wire, number):
    wire.call("CreateQueue", QueueName=f"q{number}", tags=LARGEST_TAGS)


def add_small_tags(wire, number):
    wire.call("CreateQueue", QueueName=f"q{number}", tags={str(index): "" for index in range(50)})


def add_policy(wire, number):
    policy = json.dumps({"Statement": [STATEMENT | {"Resource": "*"}]})
    wire.call("CreateQueue", QueueName=f"q{number}", Attributes={"Policy": policy})


def add_rule(wire, number):
    if number % 5000 == 0:
        add_queue(wire, number // 5000)
    wire.call("SetQueueAttributes", QueueUrl=f"q{number // 5000}~{number:0200}", Attributes={"Weight": "2"})


@pytest.mark.parametrize("add", [add_used_queue, add_large_tags, add_small_tags, add_policy, add_rule])
def test_a_flood_is_refused_near_the_catalogs_share_of_memory(tmp_path, add):
    with limited(Server(tmp_path)) as server:
        wire = Wire(server.port)
        wire.call("CreateQueue", QueueName="jobs")
        wire.call("SendMessage", QueueUrl="jobs", MessageBody="kept")
        idle = memory_of(server, "VmRSS")
        with pytest.raises(Unanswered, match="no memory left"):
            for number in range(100_000):
                add(wire, number)
        flooded = memory_of(server, "VmHWM") - idle

        server.crash_and_restart()
        wire = Wire(server.port)
        wire.call("SetQueueAttributes", QueueUrl="jobs", Attributes={"VisibilityTimeout": "43200"})
        reopened = memory_of(server, "VmHWM") - idle
        print(f"{number} accepted; {flooded / MIB:.1f} MiB at the peak, {reopened / MIB:.1f} MiB after a restart")
        assert CATALOG_BYTES / 8 < max(flooded, reopened) < CATALOG_BYTES * 1.25

        assert wire.call("ReceiveMessage", QueueUrl="jobs")["Messages"][0]["Body"] == "kept"
        wire.call("DeleteQueue", QueueUrl="q0")
        wire.call("CreateQueue", QueueName="q")


def test_with_memory_to_spare_the_catalog_stops_far_below_what_it_could_not_store(tmp_path):
    with Server(tmp_path, "--memory-bytes", str(64 << 30)) as server:
        wire = Wire(server.port)
        with pytest.raises(AssertionError, match="at their limit of 256 MiB"):
            for number in range(15_000):
                add_large_tags(wire, number)
        server.crash_and_restart()
        wire = Wire(server.port)
        wire.call("DeleteQueue", QueueUrl="q0")
        server.crash_and_restart()
        assert Wire(server.port).call("ListQueueTags", QueueUrl=f"q{number - 1}")["Tags"] == LARGEST_TAGS


def scrape(server, query=""):
    return urllib.request.urlopen(f"{server.url}/metrics{query}").read().decode()


def test_a_scrape_of_very_many_queues_keeps_those_that_hold_messages(tmp_path):
    (tmp_path / "sluice.toml").write_text("".join(f'[[queues]]\nname = "q{index}"\n' for index in range(20_000)))
    with Server(tmp_path, "--config", "sluice.toml", memory=True) as server:
        sqs = sqs_client(server.url)
        dead = Queue.create(sqs, "dead")
        Queue.create(sqs, "idle", RedrivePolicy=redrive_policy(dead))
        dead.send()

        text = scrape(server)
        assert len(text) < 6 * MIB
        assert text.count("\nsluice_queue_up{") == 5000
        assert "\nsluice_omitted_queues 15002\n" in text
        assert 'sluice_queue_ready_messages{queue="dead"} 1\n' in text
        assert 'sluice_dead_letter_queue_info{queue="dead",source="idle"} 1\n' in text

        part = scrape(server, "?prefix=q19")
        assert part.count("\nsluice_queue_up{") == 1111
        assert "sluice_omitted_queues" not in part


def test_a_page_of_queues_with_very_large_tags_ends_early(tmp_path):
    with Server(tmp_path, memory=True) as server:
        sdk = Oci(server)
        for _ in range(100):
            sdk.start_creating(freeform_tags={f"key{index}": "v" * 250 for index in range(120)})
        first = sdk.admin.list_queues(limit=1000)
        assert len(first.data.items) < 100
        rest = sdk.admin.list_queues(limit=1000, page=first.next_page)
        assert len({queue.id for queue in first.data.items + rest.data.items}) == 100


def test_a_page_of_queues_with_many_groups_ends_early(tmp_path):
    with Server(tmp_path, memory=True) as server:
        sdk = Oci(server)
        for _ in range(64):
            queue = sdk.create_grouped_queue()
            for index in range(31):
                assert sdk.raw("POST", "consumerGroups", {"queueId": queue.id, "displayName": f"g{index}"})[0] == 202
        first = Admin(server).get("/queues", hidden="true")
        rest = Admin(server).get("/queues", hidden="true", after=first["next"])
        assert (len(first["queues"]), len(rest["queues"])) == (63 * 64, 64)
