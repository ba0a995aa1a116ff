"""Managed keys through restarts, backups, salvage and a new master key."""

import shutil

import pytest
from harness.admin import Admin
from harness.guarded import GuardedServer, master_key_line
from harness.managed_keys import create_key, key_states, master_key_flags, queue_as
from harness.queues import Queue, refused
from harness.sdk import sqs_as
from harness.server import Server, run_sluice


@pytest.fixture
def server(tmp_path):
    with GuardedServer(tmp_path) as running:
        Queue.create(sqs_as(running), "jobs", SqsManagedSseEnabled="false")
        yield running


@pytest.fixture
def keys(server):
    """One that works and one that is revoked."""
    admin = Admin(server)
    made = [create_key(admin, key_id, send=["jobs"]) for key_id in ("kept", "gone")]
    admin.call("DELETE", "/keys/gone")
    return made


def verify(server, keys):
    kept, gone = keys
    queue_as(server, kept, "jobs").send()
    with refused("InvalidClientTokenId", status=403):
        queue_as(server, gone, "jobs").send()
    assert key_states(Admin(server)) == {"kept": "active"}


def refusal_to_start(directory, *flags):
    return run_sluice("serve", "--listen", "127.0.0.1:0", "--data", directory / "data", *flags, status=1).stderr


def test_keys_outlast_crashes_and_no_file_holds_a_secret(server, keys):
    for _ in range(2):
        server.crash_and_restart()
        verify(server, keys)
    stored = b"".join(file.read_bytes() for file in (server.data / "catalog").iterdir())
    assert b"kept" in stored and keys[0][1].encode() not in stored


@pytest.mark.parametrize("way", ["restore", "salvage"])
def test_a_copy_has_the_keys(server, keys, tmp_path, way):
    copy, backup = tmp_path / "copy", tmp_path / "backup"
    assert "is sound" in run_sluice("check", "--data", server.data).stdout
    if way == "restore":
        run_sluice("backup", "--data", server.data, backup)
        assert keys[0][1].encode() not in backup.read_bytes()
        run_sluice("restore", "--data", copy, backup)
    else:
        assert "managed key" not in run_sluice("check", "--data", server.data, "--salvage", copy).stdout
    server.stop()
    shutil.rmtree(server.data)
    copy.rename(server.data)
    verify(server.start(), keys)


def test_a_salvage_of_a_damaged_catalog_says_to_check_the_keys(server, keys, tmp_path):
    queue_as(server, keys[0], "jobs").send()
    server.stop()
    shutil.rmtree(server.data / "catalog")
    assert "sluice keys list" in run_sluice("check", "--data", server.data, "--salvage", tmp_path / "copy").stdout


def test_a_rotation_moves_the_secrets_to_the_new_master_key(server, keys):
    old, new = server.master_keys.read_text(), master_key_line()
    server.master_keys.write_text(new)
    assert "Nothing was reloaded: each managed key's secret is encrypted" in server.reload()
    server.master_keys.write_text(new + old)
    assert "Reloaded" in server.reload()
    server.master_keys.write_text(new)
    server.crash_and_restart()
    verify(server, keys)


def test_a_server_that_cannot_open_the_secrets_does_not_start(server, keys, tmp_path):
    server.stop()
    assert "needs --master-key-file" in refusal_to_start(tmp_path)
    assert "revoke them first" in refusal_to_start(
        tmp_path, "--master-key-file", server.master_keys, "--allow-anonymous"
    )
    assert "no key in the master key file" in refusal_to_start(tmp_path, *master_key_flags(tmp_path))


def test_once_all_are_revoked_the_data_needs_neither_a_master_key_nor_a_key(server, keys, tmp_path):
    Admin(server).call("DELETE", "/keys/kept")
    server.stop()
    with Server(tmp_path) as plain:
        assert Admin(plain, None).get("/keys") == {"keys": []}


def test_managed_keys_alone_permit_an_address_that_is_not_loopback(server, keys, tmp_path):
    def refusal(data):
        # A wrong master key stops it just after the address is judged, so that it never serves other machines.
        flags = ["--listen", "0.0.0.0:0", "--data", data, *master_key_flags(tmp_path)]
        return run_sluice("serve", *flags, status=1).stderr

    server.stop()
    assert "open to other machines" in refusal(tmp_path / "without-keys")
    assert "no key in the master key file" in refusal(server.data)
