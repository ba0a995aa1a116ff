"""The SDKs and frameworks that need a compiler, with nothing changed but their endpoints."""

from pathlib import Path

import pytest
from harness.guarded import GuardedServer
from harness.listener import ALLOW_LOOPBACK
from harness.queues import Queue
from harness.sdk import run_client, sqs_as
from harness.toolchains import go_test_program, run_java
from harness.topics import Topic, admit, sns_as

HERE = Path(__file__).parent


def passes(server, program, pattern):
    return run_client(server, program, "-test.v", "-test.timeout=2m", f"-test.run={pattern}").count("--- PASS")


def test_java_v2(either_server, tmp_path):
    output = run_java(either_server, HERE / "java", "Tour", tmp_path)
    assert output.splitlines() == ["batches", "raw", "filters", "errors"]


@pytest.mark.parametrize(("client", "cases"), [("Sdk", 3), ("Gocloud", 1), ("Watermill", 1)])
def test_go(either_server, tmp_path, client, cases):
    assert passes(either_server, go_test_program(HERE / "go", tmp_path), client) == cases


def test_the_component_of_dapr(either_server, tmp_path):
    assert passes(either_server, go_test_program(HERE / "dapr", tmp_path), "Test") == 3


def test_spring_cloud_aws(tmp_path_factory, tmp_path):
    with GuardedServer(tmp_path_factory.mktemp("guarded"), *ALLOW_LOOPBACK) as server:
        topic = Topic.create(sns_as(server), "orders")
        enveloped, raw = (Queue.create(sqs_as(server), name) for name in ("enveloped", "raw"))
        for queue in (enveloped, raw):
            admit(queue, topic)
        topic.subscribe(enveloped, FilterPolicy={"total": [{"numeric": [">", 10]}], "labels": ["gift"]})
        topic.subscribe_raw(raw)
        output = run_java(server, HERE / "spring", "shop.Shop", tmp_path)
    assert sorted(line.removeprefix("Heard: ") for line in output.splitlines() if line.startswith("Heard: ")) == [
        "confirmed",
        "enveloped Order[item=tea, count=2]",
        "posted new Order[item=tea, count=2]",
        "raw Order[item=tea, count=2] of acme",
    ], output
