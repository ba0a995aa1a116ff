"""`sluice migrate` from a real ElasticMQ, of the release that the benchmarks use."""

import json
import socket
import subprocess

import pytest
from harness.commands import Sluice
from harness.migration import migrate_through_kills
from harness.queues import Queue, redrive_policy, wait_for
from harness.sdk import sqs_client
from harness.server import ROOT


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    class_path = tmp_path_factory.mktemp("elasticmq") / "class-path"
    resolve = [
        "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath",
        f"-Dmdep.outputFile={class_path}",
    ]
    subprocess.run(["mvn", "--batch-mode", "--quiet", *resolve], cwd=ROOT / "bench/elasticmq", check=True)
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    settings = ["-Drest-sqs.bind-hostname=127.0.0.1", f"-Drest-sqs.bind-port={port}", "-Drest-stats.enabled=false"]
    settings += ["-Dnode-address.host=127.0.0.1", f"-Dnode-address.port={port}"]
    with subprocess.Popen(
        ["java", "--class-path", class_path.read_text(), *settings, "org.elasticmq.server.Main"]
    ) as java:
        try:
            wait_for(lambda: is_listening(port))
            yield port
        finally:
            java.kill()


@pytest.fixture
def old(port):
    return sqs_client(f"http://127.0.0.1:{port}")


@pytest.mark.parametrize("name", ["killed", "killed.fifo"])
def test_a_killed_migration_loses_nothing(server, old, port, name):
    duplicates = migrate_through_kills(Sluice(server), old, port, name, count=2000, lease=3)
    print(f"{name}: {duplicates} duplicates")
    assert duplicates == 0 if name.endswith(".fifo") else duplicates >= 10


def test_settings_tags_and_attributes_arrive(server, old, port):
    dead = Queue.create(old, "orders-dead")
    orders = Queue.create(old, "orders", VisibilityTimeout=7, RedrivePolicy=redrive_policy(dead, 4))
    old.tag_queue(QueueUrl=orders.url, Tags={"team": "shop"})
    attributes = {
        "n": {"DataType": "Number", "StringValue": "7"},
        "b": {"DataType": "Binary.x", "BinaryValue": b"\0\xff"},
    }
    orders.send("é\r\n", MessageAttributes=attributes)
    orders.send("later", DelaySeconds=600)
    dead.send("dead")
    said = Sluice(server)("migrate", "orders*", "--from", f"http://127.0.0.1:{port}", "--messages", "--yes")
    print(said)
    assert "orders: moved 1 message; left at the source: 0 ready, 0 in flight, 1 delayed" in said

    sqs = sqs_client(server.url)
    copy, dead_copy = Queue(sqs, "orders"), Queue(sqs, "orders-dead")
    assert copy.attributes()["VisibilityTimeout"] == "7"
    assert json.loads(copy.attributes()["RedrivePolicy"]) == {
        "deadLetterTargetArn": dead_copy.arn,
        "maxReceiveCount": 4,
    }
    assert sqs.list_queue_tags(QueueUrl="orders")["Tags"] == {"team": "shop"}
    message = copy.receive_one(MessageAttributeNames=["All"])
    assert (message["Body"], message["MessageAttributes"]) == ("é\r\n", attributes)
    assert dead_copy.receive_one()["Body"] == "dead"
