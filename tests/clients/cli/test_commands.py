"""The commands that call a server."""

import json
import socket

import pytest
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, channel_of, redrive_policy


@pytest.fixture
def sluice(server):
    return Sluice(server)


def test_create_list_and_delete(sluice, sqs, name):
    sluice("create", f"{name}-dead")
    flags = ["-a", "VisibilityTimeout=7", "--dead-letter-queue", f"{name}-dead", "--max-receive-count", "3"]
    queue = Queue(sqs, sluice("create", *flags, name).strip())
    assert queue.attributes()["VisibilityTimeout"] == "7"
    assert json.loads(queue.attributes()["RedrivePolicy"])["maxReceiveCount"] == 3
    queue.send("x" * 2048)
    row = sluice.table("queues", name)[0]
    assert row[:4] + row[-3:] == [name, "1", "0", "0", "2.0", "KiB", f"{name}-dead"]

    assert f"add --yes to delete {name} and its 1 message" in sluice("delete", name, status=1)
    assert sluice.on_terminal("delete", name, typed=b"n\n")[0] == 1
    assert queue.counts() == (1, 0, 0)
    assert sluice.on_terminal("delete", name, typed=b"y\n")[0] == 0
    assert [listed["name"] for listed in sluice.json("queues", name)] == [f"{name}-dead"]


@pytest.mark.parametrize("kind", ["server", "guarded"])
def test_send_peek_and_receive_with_and_without_keys_and_tls(request, kind, name):
    sluice = Sluice(request.getfixturevalue(kind))
    sluice("create", name)
    [sent] = sluice.json("send", name, "héllo", "--channel", "a/b & é", "-a", "kind=x=y")
    sluice("send", name, "later", "--delay", "600")
    [peeked] = sluice.json("peek", name, "--channel", "a/b & é")
    assert (peeked["id"], peeked["body"], peeked["receives"]) == (sent["id"], "héllo", 0)
    assert "kind=x=y" in sluice("peek", name, "--full")
    assert [row[-1] for row in sluice.table("peek", name, "--state", "delayed")] == ["later"]
    assert sluice("receive", name, "--channel", "a/*", "--keep", "--visibility", "0") == "héllo\n"
    [received] = sluice.json("receive", name)
    assert received["Attributes"]["ApproximateReceiveCount"] == "2"
    assert [message["body"] for message in sluice.json("peek", name)] == ["later"]
    assert sluice("receive", name) == ""


def test_many_lines_arrive_in_order_and_a_fifo_queue_keeps_repeats(sluice, name):
    lines = [str(number % 7) for number in range(125)]
    sluice("create", f"{name}.fifo")
    assert sluice("send", f"{name}.fifo", "-c", "g", input="\n".join(lines).encode()) == "Sent 125 messages\n"
    assert [message["body"] for message in sluice.json("peek", f"{name}.fifo", "-n", "110")] == lines[:110]
    assert sluice("receive", f"{name}.fifo", "-c", "g", "-n", "999").split() == lines


def test_lines_that_would_overfill_a_batch_go_in_several(sluice, jobs, name):
    sluice("send", name, input=(b"x" * 400_000 + b"\n") * 3)
    assert jobs.counts() == (3, 0, 0)


@pytest.mark.parametrize("ending", ["\r\n", "\n", "\r"])
def test_a_file_from_any_editor_works(sluice, jobs, name, tmp_path, ending):
    (tmp_path / "lines").write_bytes(ending.join(["\ufeffcafé", "", " ", " two "]).encode())
    status, shown = sluice.on_terminal("send", name, "--file", tmp_path / "lines", "--channel", "acme")
    assert status == 0 and " of 2 (" in shown and "Sent 2 messages" in shown
    assert [(each["Body"], channel_of(each)) for each in jobs.receive()] == [("café", "acme"), (" two ", "acme")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("one\r\n".encode("utf-16"), "line 1: it is not UTF-8"),
        (b"good\r\n" * 30 + "café".encode("cp1252"), "line 31: it is not UTF-8"),
        (b"good\n\x1b[2J", "line 2: SQS forbids its character U+001B"),
        (b"good\n" + b"x" * (2**20 + 1), "line 2: it is over the limit"),
    ],
    ids=["utf-16", "cp1252", "control", "long"],
)
def test_a_file_with_a_bad_line_sends_nothing(sluice, jobs, name, tmp_path, content, cause):
    (tmp_path / "lines").write_bytes(content)
    assert cause in sluice("send", name, "--file", tmp_path / "lines", status=1)
    assert jobs.counts() == (0, 0, 0)


def test_a_line_that_the_server_refuses_is_named(sluice, make_queue, name):
    make_queue(MaximumMessageSize=1024)
    complaint = sluice("send", name, input=b"a\n" + b"x" * 2000 + b"\nc\n", status=1)
    assert "line 2: " in complaint and "(2 sent, the last from line 3)" in complaint


def test_a_slow_pipe_reaches_a_follower_line_by_line(sluice, jobs, name):
    with sluice.start("receive", name, "--follow", "-n", "2") as follower, sluice.start("send", name) as sender:
        for line in (b"one", b"two"):
            sender.stdin.write(line + b"\r\n")
            sender.stdin.flush()
            assert follower.stdout.readline() == line + b"\n"
        assert sender.communicate()[0] == b"Sent 2 messages\n"
    assert (follower.returncode, sender.returncode, jobs.counts()) == (0, 0, (0, 0, 0))


def test_a_message_that_could_not_be_written_is_not_deleted(sluice, jobs, name):
    jobs.send()
    with open("/dev/full", "w") as full, sluice.start("receive", name, stdout=full) as receiver:
        assert receiver.wait() == 1
    assert jobs.counts() == (0, 1, 0)


def test_text_cannot_steer_the_terminal(sluice, server, jobs, name):
    body = "\x1b]0;title\x07\x9b2J\r\n\u202egpj\x7f"
    Oci(server).find_queue(name).put(entry(body, "evil\u202e"))
    again = ["--keep", "--visibility", "0"]
    for command in (["peek"], ["peek", "--full"], ["peek", "--json"], ["channels"], ["receive", *again]):
        status, shown = sluice.on_terminal(*command, name)
        assert status == 0 and "\\u202e" in shown and shown.replace("\r\n", "").isprintable()
    assert sluice.json("receive", name)[0]["Body"] == body
    assert sluice("peek", name, "\x1b[2J", status=2).strip().isprintable()


def test_rank_cap_and_purge_channels(sluice, jobs, name):
    jobs.send_all(range(5), MessageGroupId="trial-1")
    jobs.send(MessageGroupId="acme")
    assert [row[:2] for row in sluice.table("channels", name)] == [["trial-1", "5"], ["acme", "1"]]

    sluice("rule", name, "trial-*", "--max-in-flight", "2", "--weight", "3")
    assert len(jobs.channel("trial-1").receive()) == 2
    assert "Weight=3 MaxInFlight=2 (from trial-*)" in sluice("channels", name)
    sluice("rule", name, "trial-*", "--weight", "none")
    assert sluice.table("rule", name) == [["trial-*", "MaxInFlight=2"]]
    assert "from 1 to 1000" in sluice("rule", name, "acme", "--weight", "0", status=1)
    sluice("rule", name, "trial-*", "--clear")
    assert sluice.json("rule", name) == []

    sluice("purge", name, "--channel", "", "--yes", status=2)
    sluice("purge", name, status=1)
    sluice("purge", name, "--channel", "trial-*", "--yes")
    assert jobs.counts() == (1, 0, 0)
    sluice("purge", name, "--yes")
    assert jobs.counts() == (0, 0, 0)


def test_a_redrive_can_fail_be_cancelled_or_go_elsewhere(sluice, sqs, make_queue, name):
    dead = Queue.create(sqs, f"{name}-dead")
    jobs = make_queue(RedrivePolicy=redrive_policy(dead))
    dead.send_all(range(100))
    assert "need a destination" in sluice("redrive", f"{name}-dead", status=1)
    sluice("redrive", f"{name}-dead", "--to", name, "--per-second", "1", "--detach")
    assert sluice.json("redrive", f"{name}-dead", "--cancel")[0]["status"] == "cancelled"
    assert "(completed)" in sluice("redrive", f"{name}-dead", "--to", name)
    assert (dead.counts(), jobs.counts()) == ((0, 0, 0), (100, 0, 0))


def test_top_gives_rates(sluice, jobs, name):
    with sluice.start("top", name, "--json", "--interval", "0.1") as top:
        try:
            before = json.loads(top.stdout.readline())
            assert before["queues"][0]["perSecond"]["sent"] == 0
            jobs.send_all(range(10))
            while not (after := json.loads(top.stdout.readline()))["queues"][0]["figures"]["sent"]:
                before = after
        finally:
            top.kill()
    assert after["queues"][0]["perSecond"]["sent"] == pytest.approx(10_000 / (after["now"] - before["now"]))
    [row] = sluice.table("top", name, "--updates", "1", "--interval", "0.1")
    assert row[:2] + row[6:] == [name, "10", "0.0", "0.0", "0.0", "0.0", "0"]


def test_each_failure_has_its_status(sluice, name):
    assert "does not exist" in sluice("peek", name, status=1)
    assert "empty" in sluice("queues", "--endpoint", "", status=2)
    assert "scheme" in sluice("queues", "--endpoint", "127.0.0.1:9324", status=2)
    assert "letters, digits" in sluice("create", "a b", status=2)
    assert "--channel" in sluice("send", f"{name}.fifo", "x", status=1)
    assert "not a URL or a channel" in sluice("delete", f"{name}~acme", status=2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert f"no answer from {endpoint}" in sluice("queues", "--endpoint", endpoint, status=3)


def test_keys_and_certificates_are_checked(guarded, name):
    assert "Set AWS_ACCESS_KEY_ID" in Sluice(guarded, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")(
        "queues", status=1
    )
    assert "signature" in Sluice(guarded, AWS_SECRET_ACCESS_KEY="wrong")("queues", status=1)
    assert "not authorized" in Sluice(guarded, AWS_ACCESS_KEY_ID="sender")("create", name, status=1)
    assert "AWS_CA_BUNDLE" in Sluice(guarded, AWS_CA_BUNDLE="", SSL_CERT_FILE="")("queues", status=3)
    assert "verify failed" in Sluice(guarded)("queues", "--endpoint", f"https://localhost:{guarded.port}", status=3)
