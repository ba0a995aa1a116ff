"""The last release's directories and backups open whole in today's binary, and a backup is the way back."""

import pytest
from harness.cluster import Cluster, new_store
from harness.formats import NEWEST_LEVEL, backup_level, database_level, directory_level, files_under
from harness.sample import store_sample, verify_sample
from harness.server import Server, run_sluice
from harness.upgrades import NEW, OLD, OLD_LEVEL, RAISED


@pytest.fixture
def old(tmp_path, key_flags):
    """The last release, running."""
    with Server(tmp_path, *key_flags, binary=OLD) as running:
        yield running


@pytest.fixture
def said(old):
    return store_sample(old)


@pytest.fixture
def copy(tmp_path_factory, key_flags):
    """A server with the same keys, which has not started and has no data yet."""
    return Server(tmp_path_factory.mktemp("copy"), *key_flags)


@pytest.mark.parametrize("end", [Server.stop, Server.kill], ids=["SIGTERM", "SIGKILL"])
def test_a_directory_is_raised_and_opens_whole(old, said, key_flags, end):
    end(old)
    with Server(old.directory, *key_flags) as new:
        assert RAISED in new.output
        assert directory_level(new.data) == NEWEST_LEVEL
        verify_sample(new, said)
    assert "is sound" in run_sluice("check", "--data", new.data).stdout


@pytest.mark.parametrize("key_flags", ["encrypted"], indirect=True)
def test_a_start_without_the_master_key_leaves_the_directory_to_the_release(old, said):
    old.stop()
    refusal = run_sluice("serve", "--listen", "127.0.0.1:0", "--data", old.data, status=1)
    assert "needs --master-key-file" in refusal.stderr
    assert directory_level(old.data) == OLD_LEVEL
    verify_sample(old.start(), said)


def test_the_release_has_another_version():
    assert run_sluice("--version", binary=OLD).stdout != run_sluice("--version").stdout


def test_a_backup_is_restored_and_opens_whole(old, said, copy, tmp_path):
    run_sluice("backup", "--data", old.data, tmp_path / "backup", binary=OLD)
    run_sluice("restore", "--data", copy.data, tmp_path / "backup")
    with copy:
        assert RAISED in copy.output
        verify_sample(copy, said)


def test_a_backup_is_restored_into_a_cluster_of_the_newest_level(old, said, key_flags, tmp_path):
    store = new_store()
    run_sluice("backup", "--data", old.data, tmp_path / "backup", binary=OLD)
    run_sluice("restore", "--store", store, tmp_path / "backup")
    assert database_level(store) == NEWEST_LEVEL
    with Cluster(tmp_path, *key_flags, store=store, binaries=[NEW, NEW]) as cluster:
        verify_sample(cluster, said)


def test_the_release_still_opens_a_directory_that_was_checked_and_backed_up(old, said, tmp_path):
    old.kill()
    before = files_under(old.data)
    assert "sound, with 6 queues and 17 messages" in run_sluice("check", "--data", old.data).stdout
    run_sluice("backup", "--data", old.data, tmp_path / "backup")
    assert files_under(old.data) == before
    verify_sample(old.start(), said)


def test_the_release_opens_a_salvage_of_its_directory(old, said, copy):
    run_sluice("check", "--data", old.data, "--salvage", copy.data)
    copy.binary = OLD
    with copy:
        verify_sample(copy, said)


@pytest.mark.parametrize("saver", [OLD, NEW], ids=["old_saves", "new_saves"])
@pytest.mark.parametrize("restorer", [OLD, NEW], ids=["old_restores", "new_restores"])
def test_a_backup_from_before_the_upgrade_is_the_way_back(old, said, copy, key_flags, tmp_path, saver, restorer):
    run_sluice("backup", "--data", old.data, tmp_path / "backup", binary=saver)
    assert backup_level(tmp_path / "backup") == OLD_LEVEL
    old.stop()
    with Server(old.directory, *key_flags) as new:
        verify_sample(new, said)  # This consumes the messages, which the backup must bring back.

    run_sluice("restore", "--data", copy.data, tmp_path / "backup", binary=restorer)
    copy.binary = OLD
    with copy:
        verify_sample(copy, said)


def test_the_release_refuses_a_raised_directory_and_its_backup(tmp_path):
    with Server(tmp_path, binary=OLD) as old:
        store_sample(old)
    with Server(tmp_path) as new:
        run_sluice("backup", "--data", new.data, tmp_path / "backup")

    before = files_under(tmp_path)
    serve = ["serve", "--listen", "127.0.0.1:0", "--data", new.data]
    restore = ["restore", "--data", tmp_path / "restored", tmp_path / "backup"]
    for command in (serve, restore):
        assert "newer" in run_sluice(*command, status=1, binary=OLD).stderr
    assert files_under(tmp_path) == before
