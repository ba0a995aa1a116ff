"""The SDKs' own tours, with signatures enforced, over TLS."""

import json
import subprocess
import sys

import pytest
from harness.node import run_node_tests
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, bodies, wait_for
from harness.sdk import QUERY_ERA_ENVIRONMENT, client_environment, run_client, sqs_as
from harness.server import ROOT
from harness.stomp_clients import LOGIN, Stomp

SQS_TESTS = ROOT / "tests/clients/sqs"
NODE_TESTS = {path.name for path in (ROOT / "tests/clients/node").glob("*.test.js")}


@pytest.mark.parametrize("protocol", ["json", "query"])
def test_boto3(guarded, name, protocol):
    jobs = Queue.create(sqs_as(guarded, protocol=protocol), name)
    large = "é<&" * 200_000
    jobs.channel("a b/é").send(large)
    message = jobs.receive_one()
    assert (message["Body"], message["Attributes"]["SenderId"]) == (large, "test")
    jobs.delete(message)
    assert jobs.counts() == (0, 0, 0)


def test_a_query_era_boto3(guarded, name):
    run_client(guarded, QUERY_ERA_ENVIRONMENT / "bin/python", SQS_TESTS / "query_era_tour.py", name)


def test_oracles_python_sdk(guarded, name):
    queue = Oci(guarded).create_queue(display_name=name)
    queue.put(entry("é", channel="a b/é+"))
    [message] = queue.get(channel_filter="a b/é+")
    queue.delete(message.receipt)
    assert (message.content, queue.counts()) == ("é", (0, 0))


@pytest.mark.parametrize("file", sorted(NODE_TESTS - {"sns_validator.test.js"}))  # That one is given envelopes.
def test_node(guarded, file):
    run_node_tests(file, guarded, STOMP_PORT=str(guarded.stomp_port), **LOGIN)


def test_stomp_py(guarded):
    queue = Oci(guarded).create_queue()
    client = Stomp(guarded)
    client.subscribe(queue.id)
    client.send(queue.id, "x" * 200_000)
    message = client.next_message()
    client.settle("ack", message)
    client.close()
    assert (message.body, queue.counts()) == ("x" * 200_000, (0, 0))


def test_celery(guarded, jobs, name, tmp_path):
    # A worker trusts no bundle but certifi's.
    (tmp_path / "certifi.py").write_text(f"def where(): return {guarded.certificate!r}")
    settings = {"SETTINGS": json.dumps({"task_default_queue": f"{name}-tasks"}), "PYTHONPATH": str(tmp_path)}
    run_client(guarded, sys.executable, "celery_app.py", jobs.url, cwd=SQS_TESTS, **settings)
    command = [sys.executable, "-m", "celery", "--app", "celery_app", "worker", "--concurrency", "1"]
    with subprocess.Popen(command, cwd=SQS_TESTS, env=client_environment(guarded) | settings) as worker:
        try:
            assert bodies(wait_for(lambda: jobs.receive(WaitTimeSeconds=5))) == ["done after 2 retries"]
        finally:
            worker.terminate()
