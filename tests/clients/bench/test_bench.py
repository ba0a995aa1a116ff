"""`sluice bench` and the comparison script, against real servers. Nothing here depends on how fast they are."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from harness.guarded import key_entry
from harness.queues import Queue
from harness.sdk import sqs_client
from harness.server import BINARY, ROOT, Server

BRIEF = ["--connections=4", "--warmup=0", "--duration=1"]


def bench(endpoint, *flags):
    return subprocess.run([BINARY, "bench", "--endpoint", endpoint, *flags], capture_output=True, text=True)


def report(endpoint, *flags):
    result = bench(endpoint, "--json", *{flag.split("=")[0]: flag for flag in [*BRIEF, *flags]}.values())
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def failure(result):
    assert result.returncode != 0
    assert result.stdout == ""
    return result.stderr


@contextmanager
def long_run(endpoint):
    """Yields the process once it has shown its first progress."""
    command = [BINARY, "bench", "--endpoint", endpoint, "--connections=2", "--duration=150"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "messages a second (warming up)" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def queue_urls(server):
    return sqs_client(server.url).list_queues().get("QueueUrls", [])


@pytest.fixture
def memory_server(tmp_path):
    with Server(tmp_path, memory=True) as running:
        yield running


class Redis:
    def __init__(self, port):
        self.port = str(port)
        self.url = f"redis://127.0.0.1:{port}"

    def __call__(self, *command):
        client = ["redis-cli", "-h", "127.0.0.1", "-p", self.port]
        return subprocess.run([*client, *command], capture_output=True, text=True).stdout.strip()


@pytest.fixture
def redis(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Redis(listener.getsockname()[1])
    command = ["redis-server", "--bind", "127.0.0.1", "--port", client.port, "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            while client("PING") != "PONG":
                assert process.poll() is None
                time.sleep(0.01)
            yield client
        finally:
            process.kill()


@contextmanager
def scripted_sqs(**replies):
    """An endpoint with fixed replies, which closes each connection after one. Yields its URL and the calls made."""
    replies = {"GetQueueUrl": {"QueueUrl": "http://127.0.0.1/1/q"}, "DeleteQueue": {}, **replies}
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            action = self.headers["X-Amz-Target"].removeprefix("AmazonSQS.")
            calls.append((action, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            body = json.dumps(replies[action], indent=1).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    # One thread serves every connection, so the calls are recorded in the order that they arrived.
    with HTTPServer(("127.0.0.1", 0), Handler) as endpoint:
        threading.Thread(target=endpoint.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{endpoint.server_port}", calls
        finally:
            endpoint.shutdown()


@pytest.mark.parametrize("batch", [1, 10])
def test_speaks_the_query_protocol_to_several_queues(memory_server, batch):
    result = report(memory_server.url, "--query", f"--batch={batch}", "--queue=q.fifo", "--queues=2", "--channels=7")
    assert result["messages"] > 0
    assert [Queue(sqs_client(memory_server.url), url).counts() for url in queue_urls(memory_server)] == [(0, 0, 0)] * 2
    assert "<Code>" in failure(bench(memory_server.url, "--query", "--batch=10", "--body-bytes=200000"))


@pytest.mark.parametrize("batch", [1, 10])
def test_reports_throughput_and_latency_and_removes_its_queue(memory_server, batch):
    result = report(memory_server.url, f"--batch={batch}", "--channels=7", "--threads=2")
    assert result["messages_per_second"] == result["messages"] > 0
    assert result["messages"] <= result["operations"]["delete"]["requests"] * batch
    for operation in ("send", "receive", "delete"):
        latency = result["operations"][operation]["latency_microseconds"]
        assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["p99.9"] <= latency["max"]
    assert queue_urls(memory_server) == []


def test_keeps_a_named_queue_and_leaves_it_empty(memory_server):
    result = bench(memory_server.url, *BRIEF, "--queue=kept", "--batch=3", "--body-bytes=100000")
    assert result.returncode == 0, result.stderr
    assert "messages a second" in result.stdout and "p99 ms" in result.stdout
    [url] = queue_urls(memory_server)
    assert url.endswith("/kept")
    counts = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    attributes = sqs_client(memory_server.url).get_queue_attributes(QueueUrl=url, AttributeNames=counts)
    assert attributes["Attributes"] == dict.fromkeys(counts, "0")


def test_names_the_refusal_that_stops_it(server, sqs, name):
    sqs.create_queue(QueueName=name, Attributes={"MaximumMessageSize": "1024"})
    error = failure(bench(server.url, *BRIEF, f"--queue={name}", "--body-bytes=2000"))
    assert "a send failed with HTTP 400" in error and "1024" in error
    assert "CreateQueue failed with HTTP 400" in failure(bench(server.url, '--queue=not "valid"'))


def test_an_interrupted_run_removes_its_queue(memory_server):
    with long_run(memory_server.url) as process:
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.stderr.read()
        assert process.wait() != 0
    assert queue_urls(memory_server) == []


def test_fails_when_the_server_dies(memory_server):
    with long_run(memory_server.url) as process:
        memory_server.kill()
        assert f"lost the connection to 127.0.0.1:{memory_server.port}" in process.stderr.read()
        assert process.wait() != 0


def test_follows_an_endpoint_that_spaces_its_json_and_closes_connections():
    receipt = 'quote " and backslash \\'
    received = {"Messages": [{"Body": '"ReceiptHandle":"decoy"', "ReceiptHandle": receipt}]}
    with scripted_sqs(SendMessage={"MessageId": "1"}, ReceiveMessage=received, DeleteMessage={}) as (url, calls):
        result = report(url, "--queue=q.fifo", "--channels=2", "--body-bytes=17")
    sends = [request for action, request in calls if action == "SendMessage"]
    deletes = [request["ReceiptHandle"] for action, request in calls if action == "DeleteMessage"]
    assert {(len(send["MessageBody"]), send["MessageGroupId"]) for send in sends} == {(17, "000000"), (17, "000001")}
    assert len({send["MessageDeduplicationId"] for send in sends}) == len(sends)
    assert deletes == [receipt] * len(sends)
    assert result["messages"] <= len(deletes)


def test_a_failed_entry_in_a_batch_fails_the_run():
    sent = {"Successful": [{"Id": "0", "MessageId": "1"}], "Failed": [{"Id": "1", "Code": "OverLimit"}]}
    with scripted_sqs(SendMessageBatch=sent) as (url, calls):
        assert "OverLimit" in failure(bench(url, *BRIEF, "--batch=2"))
    assert "DeleteQueue" in [call[0] for call in calls]  # A send on another connection may be noted after it.


def test_messages_that_never_come_back_do_not_count():
    with scripted_sqs(SendMessage={"MessageId": "1"}, ReceiveMessage={}) as (url, _):
        assert report(url)["messages"] == 0


def test_drives_redis_streams_through_the_same_rounds(redis):
    result = report(redis.url, "--queue=kept", "--batch=10", "--channels=3")
    stream = json.loads(redis("--json", "XINFO", "STREAM", "kept"))
    assert stream["length"] == 0
    assert 0 < result["messages"] <= stream["entries-added"] <= result["messages"] + 4 * 10
    assert redis("XPENDING", "kept", "bench") == "0"
    assert report(redis.url)["messages"] > 0
    assert redis("KEYS", "*") == "kept"


def test_names_what_redis_refuses(redis):
    redis("SET", "taken", "text")
    assert "WRONGTYPE" in failure(bench(redis.url, "--queue=taken"))


def test_says_when_the_endpoint_speaks_another_protocol(server):
    assert "is not Redis's" in failure(bench(f"redis://127.0.0.1:{server.port}"))


def test_says_when_nothing_listens():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        [line] = failure(bench(f"http://{address}")).splitlines()
    assert f"cannot connect to {address}: Connection refused" in line


@pytest.mark.parametrize("form", ["{}", "https://{}", "redis://user:secret@{}", "http://{}0000", "http://"])
def test_refuses_an_endpoint_that_it_cannot_drive(server, form):
    assert "--endpoint must be" in failure(bench(form.format(f"127.0.0.1:{server.port}")))


@pytest.mark.parametrize("flag", ["--batch=11", "--connections=0", "--connections=-1", "--duration=nan", "--threads=x"])
def test_refuses_a_number_out_of_range(server, flag):
    assert "is not a number from" in failure(bench(server.url, flag))


def test_a_fill_leaves_its_messages(memory_server):
    assert report(memory_server.url, "--queue=kept", "--fill=50", "--batch=10")["messages"] == 50
    assert Queue(sqs_client(memory_server.url), "kept").counts() == (50, 0, 0)


def test_several_queues_are_used_in_turn(memory_server):
    report(memory_server.url, "--queue=q", "--queues=3", "--fill=9", "--connections=1")
    assert [Queue(sqs_client(memory_server.url), url).counts() for url in queue_urls(memory_server)] == [(3, 0, 0)] * 3
    assert report(memory_server.url, "--queues=5")["messages"] > 0
    assert len(queue_urls(memory_server)) == 3


def test_a_rate_is_never_exceeded(memory_server):
    assert 0 < report(memory_server.url, "--rate=20")["messages"] <= 20


def test_a_server_with_keys_takes_a_signed_load(tmp_path):
    (tmp_path / "sluice.toml").write_text(key_entry("test", manage=["*"]))
    with Server(tmp_path, "--config", "sluice.toml", memory=True) as server:
        assert report(server.url, "--sign", "--batch=2", "--channels=3")["messages"] > 0
        assert "HTTP 403" in failure(bench(server.url))


def test_the_comparison_prints_a_ratio_and_leaves_nothing_behind(tmp_path):
    flags = ["--rounds=1", "--batches=10", "--peers=redis", *BRIEF, f"--binary={BINARY}", f"--directory={tmp_path}"]
    result = subprocess.run([sys.executable, ROOT / "bench/compare.py", *flags], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    ours, theirs = (row.strip("| ").split(" | ") for row in result.stdout.splitlines()[-2:])
    assert (theirs[1], ours[1]) == ("Redis Streams", "Sluice")
    assert theirs[5] == f"{int(ours[2].replace(',', '')) / int(theirs[2].replace(',', '')):.2f}x"
    assert list(tmp_path.iterdir()) == []
