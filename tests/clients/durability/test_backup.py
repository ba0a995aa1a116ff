"""sluice backup and sluice restore."""

import random

import pytest
from harness.guarded import master_key_line
from harness.ledger import Ledger, interrupt_load, work_until_killed
from harness.oci_sdk import Oci
from harness.queues import Queue
from harness.sample import store_sample, verify_sample
from harness.sdk import sqs_client
from harness.server import Server, run_sluice
from harness.wire import Wire


@pytest.fixture
def elsewhere(tmp_path_factory):
    """A server that has not started, and has no data yet."""
    return Server(tmp_path_factory.mktemp("elsewhere"))


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    directory = tmp_path_factory.mktemp("backup")
    with Server(directory) as server:
        Queue.create(sqs_client(server.url), "jobs").send_all(range(10))
    run_sluice("backup", "--data", server.data, directory / "backup")
    return directory / "backup"


def test_a_running_server_is_copied_whole_with_progress(own_server, elsewhere, tmp_path):
    said = store_sample(own_server)
    saved = run_sluice("backup", "--data", own_server.data, tmp_path / "backup")
    assert "Backed up 6 queues and 17 messages" in saved.stdout
    assert "Reading the messages: 100%" in saved.stderr
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0

    restored = run_sluice("restore", "--data", elsewhere.data, tmp_path / "backup")
    assert "Restored 6 queues and 17 messages" in restored.stdout
    assert "Restoring: 100%" in restored.stderr
    with elsewhere:
        verify_sample(elsewhere, said)


def test_encrypted_bodies_stay_sealed_in_a_backup_and_open_after_a_restore(tmp_path_factory, tmp_path):
    (tmp_path / "master.keys").write_text(master_key_line())
    flags = "--master-key-file", str(tmp_path / "master.keys")
    with Server(tmp_path, *flags) as server:
        said = store_sample(server)
        run_sluice("backup", "--data", server.data, tmp_path / "backup")
    assert b"poison" not in (tmp_path / "backup").read_bytes()

    restored = Server(tmp_path_factory.mktemp("restored"), *flags)
    run_sluice("restore", "--data", restored.data, tmp_path / "backup")
    with restored:
        verify_sample(restored, said)


def test_ids_given_out_after_a_backup_are_not_given_again(elsewhere, tmp_path):
    def new_ids(server):
        topic = Oci(server).create_queue(display_name="later")
        old = Queue(sqs_client(server.url), f"{server.url}/000000000000/earlier")
        return {topic.id, topic.put("a")[0].id, old.send("b")["MessageId"]}

    with Server(tmp_path, "--shards", "2") as server:
        Queue.create(sqs_client(server.url), "earlier").send()
        run_sluice("backup", "--data", server.data, tmp_path / "backup")
        lost = new_ids(server)
    run_sluice("restore", "--data", elsewhere.data, tmp_path / "backup")
    with elsewhere:
        assert not new_ids(elsewhere) & lost


def test_a_backup_under_load_and_cleaning_has_all_that_came_before_it(elsewhere, tmp_path):
    ledger, before = Ledger(), Ledger()
    with Server(tmp_path, "--segment-bytes", "64KiB", "--shards", "2") as server:
        Wire(server.port).call("CreateQueue", QueueName="q", Attributes={"Partitions": "2"})
        for _ in range(400):  # Several parts' worth.
            ledger.send(Wire(server.port), "q~ancient", 10)

        def back_up_and_kill():
            try:
                before.sent, before.deleted = ledger.sent.copy(), ledger.deleted.copy()
                run_sluice("backup", "--data", server.data, tmp_path / "backup")
            finally:
                server.kill()

        interrupt_load(ledger, lambda: work_until_killed(ledger, server.port, "q"), back_up_and_kill, random.Random(1))

    run_sluice("restore", "--data", elsewhere.data, tmp_path / "backup")
    before.offered = ledger.offered
    with elsewhere:
        wire = Wire(elsewhere.port)
        while before.consume(wire, "q~*"):
            pass
    assert not before.sent - ledger.maybe_deleted - before.deleted, "acknowledged sends were lost"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-1], "cut short"),
        (lambda whole: whole[:16], "cut short"),
        (lambda whole: whole[:60] + bytes([whole[60] ^ 1]) + whole[61:], "fails its checksum"),
        (lambda whole: whole + b"more", "bytes follow"),
        (lambda whole: whole.replace(b"backup 2", b"backup 3"), "needs a newer Sluice"),
        (lambda whole: b"", "not a Sluice backup"),
    ],
)
def test_a_bad_backup_is_refused_before_anything_is_written(backup, tmp_path, spoil, cause):
    (tmp_path / "bad").write_bytes(spoil(backup.read_bytes()))
    assert cause in run_sluice("restore", "--data", tmp_path / "data", tmp_path / "bad", status=1).stderr
    assert not (tmp_path / "data").exists()


def test_restore_never_touches_data_that_exists(backup, own_server):
    mine = Queue.create(sqs_client(own_server.url), "mine")
    assert "in use" in run_sluice("restore", "--data", own_server.data, backup, status=1).stderr
    own_server.stop()
    assert "used already" in run_sluice("restore", "--data", own_server.data, backup, status=1).stderr
    own_server.start()
    assert sqs_client(own_server.url).list_queues()["QueueUrls"] == [mine.url]


def test_backup_never_replaces_a_file_and_leaves_none_when_it_fails(backup, tmp_path):
    assert "exists already" in run_sluice("backup", "--data", backup.parent / "data", backup, status=1).stderr
    assert "names no file" in run_sluice("backup", "--data", backup.parent / "data", "", status=1).stderr
    failed = run_sluice("backup", "--data", tmp_path / "nowhere", tmp_path / "backup", status=1)
    assert "not a Sluice data directory" in failed.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [["backup", "file"], ["check"]])
@pytest.mark.parametrize("variable", ["SLUICE_STORE", "SLUICE_CONFIG"])
def test_no_directory_is_guessed_when_the_server_is_pointed_elsewhere(tmp_path, monkeypatch, command, variable):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(variable, "postgresql://127.0.0.1:1/never-opened")
    assert f"{variable} is set" in run_sluice(*command, status=1).stderr
    assert list(tmp_path.iterdir()) == []
