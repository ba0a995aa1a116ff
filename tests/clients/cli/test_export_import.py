"""`sluice export` and `sluice import`, and the route behind the second."""

import json
import signal
import time

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.migration import Relay
from harness.oci_sdk import Oci, entry, eventually
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_as

TRACE = {"AWSTraceHeader": {"DataType": "String", "StringValue": f"Root=1-{'a' * 8}-{'b' * 24}"}}
TYPED = {
    "bytes": {"DataType": "Binary.gzip", "BinaryValue": bytes(range(256))},
    "count": {"DataType": "Number.int", "StringValue": "1e100"},
    "text": {"DataType": "String", "StringValue": "é\r\n\u202e"},
}


@pytest.fixture
def sluice(server):
    return Sluice(server)


def lines_of(*messages):
    return "".join(json.dumps({"body": each} if isinstance(each, str) else each) + "\n" for each in messages).encode()


def contents(admin, queue):
    """All that must survive, channel by channel, read without the commands."""
    messages, query = [], {}
    while query is not None:
        page = admin.get(f"/queues/{queue}/messages", limit=100, **query)
        messages += page["messages"]
        query = {"after": page["next"]} if "next" in page else None
    kept = ["channel", "body", "attributes", "traceHeader", "deduplicationId"]
    return sorted(([message.get(name) for name in kept] for message in messages), key=lambda message: message[0])


def copy(sluice, source, target):
    return sluice("import", target, input=sluice("export", source).encode())


def test_whatever_any_api_can_send_survives_in_an_encrypted_queue(guarded, name):
    sluice, admin, oci = Sluice(guarded), Admin(guarded), Oci(guarded)
    queue, jobs = oci.create_queue(display_name=name), Queue(sqs_as(guarded), name)
    oci.create_queue(display_name=f"{name}-copy")
    jobs.send("typed", MessageAttributes=TYPED, MessageSystemAttributes=TRACE, MessageGroupId="ends-in*")
    queue.put("", entry("\0\x1b\x7f\x85\u2028\uffff\ufeff😀\r\n", "a b/é~" + "c" * 200, {"AWS. \0": ""}))
    queue.put(entry("x" * 2**18, None, {"large": "p" * 200_000}))
    queue.put(entry("many", None, {str(number): "" for number in range(4000)}))
    before = admin.get(f"/queues/{name}/messages")["messages"]
    assert copy(sluice, name, f"{name}-copy") == "Imported 5 messages\n"
    assert contents(admin, f"{name}-copy") == contents(admin, name)
    assert admin.get(f"/queues/{name}/messages")["messages"] == before


def test_the_largest_message_fits(sluice, server, sqs, jobs, name):
    Queue.create(sqs, f"{name}-copy")
    jobs.send("x" * (2**20 - 20), MessageAttributes={"count": TYPED["count"]})
    copy(sluice, name, f"{name}-copy")
    assert contents(Admin(server), f"{name}-copy") == contents(Admin(server), name)
    sluice("import", name, input=lines_of({"body": "\0" * 2**20, "channel": "escapes"}))
    assert jobs.channel("escapes").receive_one()["Body"] == "\0" * 2**20


def test_every_state_is_exported_and_only_a_delay_outlasts_the_import(sluice, sqs, jobs, name):
    target = Queue.create(sqs, f"{name}-copy", DelaySeconds=900)
    jobs.send("taken")
    jobs.receive_one(VisibilityTimeout=600)
    jobs.send("later", DelaySeconds=600)
    jobs.send("ready")
    assert [line["body"] for line in sluice.json("export", name, "--state", "in-flight")] == ["taken"]
    copy(sluice, name, f"{name}-copy")
    assert (jobs.counts(), target.counts()) == ((1, 1, 1), (2, 0, 1))
    exported, imported = (sluice.json("export", queue) for queue in (name, f"{name}-copy"))
    assert 0 <= imported[1]["dueAt"] - exported[1]["dueAt"] < 60_000
    assert [line["receives"] for line in imported] == [0, 0, 0]
    target.set(DelaySeconds=0, MaxDelaySeconds=60)
    assert "line 1: The message is due in" in sluice("import", f"{name}-copy", input=lines_of(exported[1]), status=1)


def test_some_channels_are_exported_and_what_peek_finds_can_be_imported(sluice, jobs, name):
    for channel in ("a/1", "b", "a/2"):
        jobs.channel(channel).send(channel)
    assert [line["body"] for line in sluice.json("export", name, "--channel", "a/*")] == ["a/1", "a/2"]
    sluice("import", name, input=sluice("peek", name, "--contains", "b", "--json").encode())
    assert [line["body"] for line in sluice.json("export", name, "--channel", "b")] == ["b", "b"]


def test_a_fifo_queue_swallows_no_repeated_body_or_id(sluice, sqs, name):
    name += ".fifo"
    queue = Queue.create(sqs, name, FifoQueue="true", ContentBasedDeduplication="true")
    queue.send("same", MessageGroupId="g", MessageDeduplicationId="first")
    queue.send("same", MessageGroupId="g")
    for _ in range(2):
        copy(sluice, name, name)
    received = queue.receive()
    assert bodies(received) == ["same"] * 8
    assert [message["Attributes"]["MessageDeduplicationId"] for message in received[::2]] == ["first"] * 4
    assert "line 1: A FIFO queue's message needs a channel" in sluice("import", name, input=lines_of("x"), status=1)


def test_each_channel_keeps_its_order_across_partitions_and_an_export_into_itself_ends(
    sluice, server, make_queue, name
):
    make_queue(Partitions=4)
    given = [{"body": f"{number:0500}", "channel": f"c{number % 7}"} for number in range(700)]
    sluice("import", name, input=lines_of(*given))
    expected = sorted(given, key=lambda message: message["channel"])
    assert [{"channel": each[0], "body": each[1]} for each in contents(Admin(server), name)] == expected
    with sluice.start("export", name) as exporter, sluice.start("import", name, stdin=exporter.stdout) as importer:
        assert (importer.wait(), exporter.wait()) == (0, 0)


def test_built_in_dead_letters_are_exported_and_put_back_only_by_a_manager(guarded):
    name, sluice = f"ours-dead-{time.monotonic_ns()}", Sluice(guarded)
    queue = Oci(guarded).create_queue(display_name=name, dead_letter_queue_delivery_count=1)
    queue.put(entry("poison", "acme"))
    queue.update(queue.get()[0].receipt, 0)
    eventually(lambda: queue.get() or queue.dead_count(), 1)
    [line] = wait_for(lambda: sluice.json("export", f"{name}:dead-letters"))
    assert line["deadLetterOf"] == name
    sender = Sluice(guarded, AWS_ACCESS_KEY_ID="sender")
    assert "not authorized" in sender("import", f"{name}:dead-letters", input=lines_of(line), status=1)
    assert "not authorized" in sender("export", name, status=1)
    sluice("import", f"{name}:dead-letters", input=lines_of(line))
    assert (queue.dead_letters.contents(limit=10), queue.counts()) == (["poison"] * 2, (0, 0))


@pytest.mark.parametrize("ending", ["\r\n", "\n", "\r"])
def test_a_file_from_any_editor_works(sluice, jobs, name, tmp_path, ending):
    (tmp_path / "lines").write_bytes(ending.join(['\ufeff{"body": "é"}', "", " ", ' {"body": "two"} ']).encode())
    assert sluice.json("import", name, "--file", tmp_path / "lines") == [{"imported": 2}]
    assert bodies(jobs.receive()) == ["é", "two"]


def test_a_file_with_a_bad_line_imports_nothing(sluice, jobs, name, tmp_path):
    attribute = {"name": "a", "type": "String", "value": "x"}
    for bad, cause in [
        (b'{"body": "cut sho', "not one whole JSON object"),
        ('{"body": "é"}'.encode("utf-16"), "not UTF-8"),
        (b" " * (7 * 2**20 + 1), "over the limit"),
        (lines_of({"Body": "x"}), "with a body"),
        (lines_of({"body": "x", "chanel": "a"}), "no member 'chanel'"),
        (lines_of({"body": "x", "channel": "a\n"}), "no control character"),
        (lines_of({"body": "x", "dueAt": "soon"}), "dueAt"),
        (lines_of({"body": "x", "attributes": [attribute] * 2}), "given twice"),
        (lines_of({"body": "x", "attributes": [attribute | {"type": "Number"}]}), "not a number"),
        (lines_of({"body": "x", "attributes": [attribute | {"type": "Binary"}]}), "valueBase64"),
    ]:
        (tmp_path / "lines").write_bytes(lines_of(*["good"] * 150) + bad)
        with open(tmp_path / "lines") as file, sluice.start("import", name, stdin=file) as importer:
            complaint = importer.stderr.read().decode()
        assert importer.returncode == 1 and "line 151: " in complaint and cause in complaint
    assert jobs.counts() == (0, 0, 0)


def test_a_slip_in_the_flags_or_the_secret_is_not_taken_for_success(sluice, server, jobs, name):
    assert "it is empty" in sluice("import", name, "--file", "", status=2)
    assert "past the end" in sluice("import", name, "--from-line", "3", input=b'{"body": "x"}\n', status=1)
    assert "carriage return" in Sluice(server, AWS_SECRET_ACCESS_KEY="secret\r")("import", name, status=1)
    assert jobs.counts() == (0, 0, 0)


def test_a_pipe_stops_at_a_bad_line_and_resumes_there(sluice, jobs, name):
    complaint = sluice("import", name, input=lines_of("a", "b") + b"\nbad\n" + lines_of("d"), status=1)
    assert "line 4: " in complaint and "Imported 2 messages. To resume, add --from-line 3" in complaint
    sluice("import", name, "--from-line", "3", input=lines_of("a", "b") + b"\n" + lines_of("c", "d"))
    assert bodies(jobs.receive()) == ["a", "b", "c", "d"]


@pytest.mark.parametrize("partitions", [1, 4])
def test_nothing_is_stored_after_a_refused_line(sluice, make_queue, name, partitions):
    queue = make_queue(Partitions=partitions, MaximumMessageSize=1024)
    queue.channel("c3").set(MaxBytes=5)
    given = [{"body": f"{number:02}", "channel": f"c{number % 5}"} for number in range(30)]
    complaint = sluice("import", name, input=lines_of(*given), status=1)
    assert (
        "line 14: The channel is full" in complaint
        and "Imported 13 messages. To resume, add --from-line 14" in complaint
    )
    queue.channel("c3").set(MaxBytes=100)
    complaint = sluice("import", name, "--from-line", "14", input=lines_of(*given, "x" * 1025, "y"), status=1)
    assert "line 31: The message has 1025 bytes" in complaint
    assert sorted(line["body"] for line in sluice.json("export", name)) == [each["body"] for each in given]


def test_throttling_is_waited_out(sluice, jobs, name):
    jobs.channel("slow").set(MaxSendsPerSecond=40)
    started = time.monotonic()
    sluice("import", name, input=lines_of(*[{"body": str(number), "channel": "slow"} for number in range(60)]))
    assert time.monotonic() - started > 0.4
    assert [line["body"] for line in sluice.json("export", name)] == [str(number) for number in range(60)]


def test_an_interrupted_import_says_how_far_it_got(sluice, jobs, name):
    with sluice.start("import", name) as importer:
        importer.stdin.write(lines_of("a", "b"))
        importer.stdin.flush()
        wait_for(lambda: jobs.counts() == (2, 0, 0))
        importer.terminate()
        assert importer.wait() == -signal.SIGTERM
        said = importer.stderr.read().decode()
    assert "--from-line 3" in said or "perhaps some of lines 1 to 2" in said


def test_a_lost_server_fails_both_commands(sluice, server, jobs, name):
    with Relay(server.port) as relay:

        def fail_after(calls):
            relay.calls.clear()
            relay.intercept = lambda _action, _request, forward: forward() if len(relay.calls) <= calls else (502, b"")

        fail_after(2)
        complaint = sluice("import", name, "--endpoint", relay.url, input=lines_of(*["x"] * 150), status=3)
        assert "Imported 100 messages, and perhaps some of lines 101 to 150" in complaint
        jobs.send()
        fail_after(2)
        assert "incomplete: it stopped after 100 messages" in sluice("export", name, "--endpoint", relay.url, status=3)


def test_an_export_that_cannot_write_says_so(sluice, jobs, name):
    jobs.send("x" * 200_000)
    with open("/dev/full", "w") as full, sluice.start("export", name, stdout=full) as exporter:
        assert b"No space left on device. The export is incomplete" in exporter.stderr.read()
    with sluice.start("export", name) as cut_off:
        cut_off.stdout.close()
        assert b"Broken pipe. The export is incomplete" in cut_off.stderr.read()
    assert (exporter.returncode, cut_off.returncode) == (1, 1)


def test_the_route_bounds_its_body_and_stores_a_repeat_key_once(server, sqs, name):
    queue = Queue.create(sqs, f"{name}.fifo", FifoQueue="true")
    admin, path = Admin(server), f"/queues/{name}.fifo/messages"
    message = {"body": "x", "channel": "g", "repeatKey": "k"}
    for body in [[], {"messages": [message] * 101}, {"messages": [[0] * 40_000]}, {"messages": [], "more": 1}]:
        with pytest.raises(AdminError, match="400 MalformedInput"):
            admin.call("POST", path, body)
    answer = admin.call("POST", path, {"messages": [message, message, 7, message | {"repeatKey": "other"}]})
    assert (answer["imported"], answer["refused"]["code"], queue.counts()) == (2, "InvalidParameterValue", (1, 0, 0))
