"""What the server, sluice check and its salvage make of damaged files."""

import shutil

import pytest
from harness.commands import Sluice
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import Server, run_sluice

TEXTS = ["the first body", "the second body", "the third body", "the fourth body"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Each message has a frame of its own, and a channel named for its place."""
    with Server(tmp_path_factory.mktemp("original")) as server:
        sqs = sqs_client(server.url)
        jobs = Queue.create(sqs, "jobs")
        sqs.tag_queue(QueueUrl=jobs.url, Tags={"written": "last"})
        for index, text in enumerate(TEXTS):
            jobs.send(text, MessageGroupId=f"channel-{index}")
    return server.data


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original, tmp_path / "data")


def spoil(data, text):
    [path] = [path for path in data.glob("*/*.log") if text.encode() in path.read_bytes()]
    path.write_bytes(path.read_bytes().replace(text.encode(), text.upper().encode()))
    return path


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def salvage(data, queue="jobs"):
    """Gives the report, and the bodies that a server then finds."""
    before = contents(data)
    (data.parent / "new").mkdir()
    server = Server(data.parent / "new")
    report = run_sluice("check", "--data", data, "--salvage", server.data).stdout
    assert contents(data) == before
    run_sluice("check", "--data", server.data)
    with server:
        sqs = sqs_client(server.url)
        jobs = Queue(sqs, sqs.get_queue_url(QueueName=queue)["QueueUrl"])
        found = jobs.receive()
        jobs.send("new")
        jobs.delete(jobs.receive_one())
        return report, set(bodies(found))


def test_a_sound_directory_passes_unchanged_with_progress(data):
    before = contents(data)
    result = run_sluice("check", "--data", data)
    assert result.stdout == f"{data} is sound, with 1 queue and 4 messages\n"
    assert "Reading the logs: 100%" in result.stderr
    assert contents(data) == before


def test_a_damaged_body_is_named_and_left_out(data, tmp_path):
    spoil(data, TEXTS[1])
    assert "of queue jobs has a damaged body" in run_sluice("check", "--data", data, status=1).stdout
    assert "1 queue and 3 messages" in run_sluice("backup", "--data", data, tmp_path / "backup", status=1).stdout
    report, found = salvage(data)
    assert "has a damaged body" in report
    assert found == set(TEXTS) - {TEXTS[1]}


def test_a_search_and_an_export_say_that_they_left_a_damaged_body_out(data, tmp_path):
    spoil(data, TEXTS[1])
    with Server(tmp_path) as server:
        assert "Left out 1 message" in Sluice(server)("peek", "jobs", "--contains", "second", status=1)
        export = Sluice(server).start("export", "jobs")
        lines, complaint = export.communicate()
        assert (export.returncode, len(lines.splitlines())) == (1, 3) and b"cannot read 1 message" in complaint


def test_the_server_sets_a_damaged_body_aside_and_serves_the_rest(data, tmp_path):
    spoil(data, TEXTS[1])
    with Server(tmp_path) as server:
        jobs = Queue(sqs_client(server.url), f"{server.url}/000000000000/jobs")
        assert set(bodies(jobs.receive())) == set(TEXTS) - {TEXTS[1]}
        assert jobs.counts() == (0, 3, 0)
        wait_for(lambda: any(TEXTS[1].upper().encode() in path.read_bytes() for path in data.glob("*/damaged-*")))
        assert "of queue jobs is damaged" in server.output
    run_sluice("check", "--data", data)


def test_a_damaged_frame_stops_the_start_and_costs_a_salvage_only_that_frame(data, tmp_path):
    path = spoil(data, "channel-1")
    assert str(path) in run_sluice("serve", "--listen", "127.0.0.1:0", "--data", data, status=1).stderr
    assert f"{path}, at offset 4096: frame 2 is unreadable" in run_sluice("check", "--data", data, status=1).stdout
    assert "no backup was made" in run_sluice("backup", "--data", data, tmp_path / "backup", status=1).stderr
    report, found = salvage(data)
    assert "frame 2 is unreadable" in report
    assert found == set(TEXTS) - {TEXTS[1]}


def test_a_wiped_stretch_of_a_file_is_skipped(data):
    [path] = data.glob("shard-*/*.log")
    with open(path, "r+b") as file:
        file.write(bytes(8192))
    report, found = salvage(data)
    assert "frames 1 to 2 are unreadable" in report
    assert found == set(TEXTS[2:])


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda catalog: next(catalog.glob("*.log")).write_bytes(b"")])
def test_messages_outlive_the_catalog(data, lose):
    lose(data / "catalog")
    assert "catalog lacks queues" in run_sluice("check", "--data", data, status=1).stdout
    report, found = salvage(data, "salvaged-1-0")
    assert "puts 4 of its messages in salvaged-1-0" in report
    assert found == set(TEXTS)


def remove_newest_file(log):
    max(log.glob("*.log")).unlink()


@pytest.mark.parametrize(
    ("log", "lose", "saved"),
    [
        ("shard-0", remove_newest_file, TEXTS),
        ("shard-0", shutil.rmtree, []),
        ("catalog", remove_newest_file, [*TEXTS, "later"]),
    ],
    ids=["shard", "whole-shard", "catalog"],
)
def test_the_loss_of_a_logs_newest_file_stops_the_start(data, tmp_path, log, lose, saved):
    with Server(tmp_path) as server:  # Each start writes on in new files.
        jobs = Queue(sqs_client(server.url), "jobs")
        jobs.set(VisibilityTimeout=60)
        jobs.send("later")
    lose(data / log)
    loss = f"{data / log} has lost its newest file, 0000000002-*.log"
    assert loss in run_sluice("check", "--data", data, status=1).stdout
    refusal = run_sluice("serve", "--listen", "127.0.0.1:0", "--data", data, status=1).stderr
    assert f"{loss}: put it back, or save the rest with sluice check --salvage" in refusal
    report, found = salvage(data)
    assert loss in report
    assert found == set(saved)


def test_a_salvage_needs_a_new_directory(data):
    assert "used already" in run_sluice("check", "--data", data, "--salvage", data, status=1).stderr
    assert "4 messages" in run_sluice("check", "--data", data).stdout
