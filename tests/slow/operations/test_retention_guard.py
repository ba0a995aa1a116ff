"""The shortest retention is a minute, so this waits that long."""

import time

from harness.queues import Queue, bodies
from harness.sdk import sqs_client
from harness.server import Server


def test_a_declared_retention_waits_while_it_would_drop_messages(tmp_path):
    with Server(tmp_path) as server:
        Queue.create(sqs_client(server.url), "orders").send("old")
    time.sleep(61)
    (tmp_path / "sluice.toml").write_text('[[queues]]\nname = "orders"\nmessage_retention_period = 60')
    with Server(tmp_path, "--config", "sluice.toml") as server:
        assert "sluice.toml:3: message_retention_period: not applied" in server.output
        assert bodies(Queue(sqs_client(server.url), "orders").receive()) == ["old"]
