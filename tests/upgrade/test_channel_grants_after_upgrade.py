"""The last release would let a receipt act on any channel, so channels are granted only after the upgrade."""

import json

from harness.cluster import Cluster
from harness.guarded import key_entry
from harness.queues import Queue, refused
from harness.sdk import sqs_as
from harness.upgrades import NEW, OLD, upgrade


def test_a_grant_on_channels_waits_for_the_upgrade(tmp_path):
    config = tmp_path / "sluice.toml"
    config.write_text(key_entry("test", manage=["*"]))
    with Cluster(tmp_path, "--config", str(config), binaries=[OLD, NEW]) as cluster:
        old, new = cluster.nodes
        Queue.create(sqs_as(old), "jobs")
        config.write_text(
            config.read_text() + key_entry("acme", send=["jobs~acme/*"]) + key_entry("viewer", view=["*"])
        )
        cluster.replace(new, NEW)
        jobs, acme, viewer = (Queue(sqs_as(new, key), "jobs") for key in ("test", "acme", "viewer"))
        denial = {"Effect": "Deny", "Principal": "*", "Action": "sqs:SendMessage", "Resource": f"{jobs.arn}~vip"}
        gated = [acme.channel("acme/1").send, lambda: jobs.set(Policy=json.dumps({"Statement": denial}))]
        for call in gated:
            with refused("InvalidAttributeValue", "needs format level 2"):
                call()
        assert viewer.counts() == (0, 0, 0)

        cluster.replace(old, NEW)
        upgrade(cluster.store)
        for call in gated:
            call()
        assert viewer.counts() == (1, 0, 0)
