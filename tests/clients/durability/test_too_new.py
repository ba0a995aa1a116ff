"""A directory, backup or database from a later Sluice is refused with both levels, and not a byte of it changes."""

import shutil
from pathlib import Path

import pytest
from harness.cluster import new_store
from harness.formats import NEWEST_LEVEL, files_under
from harness.postgres import dump, run_sql
from harness.server import run_sluice

FIXTURE = Path(__file__).parent / f"format-{NEWEST_LEVEL}"
BACKUP = FIXTURE / "sample.backup"
TOO_NEW = NEWEST_LEVEL + 1
REFUSAL = f"has format level {TOO_NEW}, and needs a newer Sluice: this one reads up to level {NEWEST_LEVEL}"
SERVE = ["serve", "--listen", "127.0.0.1:0"]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    """So that whatever a command creates is seen."""
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [SERVE, ["check"], ["check", "--salvage", "salvaged"], ["backup", "backup"], ["restore", BACKUP]],
    ids=["serve", "check", "salvage", "backup", "restore"],
)
def test_a_directory(command, tmp_path):
    shutil.unpack_archive(FIXTURE / "data.tar.xz", tmp_path)
    (tmp_path / "data/format").write_text(f"sluice {TOO_NEW}\n")
    (tmp_path / "data/lock").unlink()  # A later format may do without it.
    before = files_under(tmp_path)
    assert REFUSAL in run_sluice(*command, "--data", "data", status=1).stderr
    assert files_under(tmp_path) == before


@pytest.fixture
def backup(tmp_path):
    _, _, parts = BACKUP.read_bytes().partition(b"\n")
    (tmp_path / "backup").write_bytes(f"sluice backup {TOO_NEW}\n".encode() + parts)
    return tmp_path / "backup"


def test_a_backup_for_a_directory(backup, tmp_path):
    before = files_under(tmp_path)
    assert REFUSAL in run_sluice("restore", "--data", "data", backup, status=1).stderr
    assert files_under(tmp_path) == before


def test_a_backup_for_a_database(backup, tmp_path):
    store = new_store()
    before = dump(store), files_under(tmp_path)
    assert REFUSAL in run_sluice("restore", "--store", store, backup, status=1).stderr
    assert (dump(store), files_under(tmp_path)) == before


@pytest.mark.parametrize(
    "command",
    [SERVE, ["restore", BACKUP], ["cluster", "status"], ["cluster", "upgrade"]],
    ids=["serve", "restore", "status", "upgrade"],
)
def test_a_database(command, tmp_path):
    store = new_store()
    run_sluice("restore", "--store", store, BACKUP)
    run_sql(store, f"UPDATE sluice.cluster SET version = {TOO_NEW}")
    before = dump(store), files_under(tmp_path)
    assert REFUSAL in run_sluice(*command, "--store", store, status=1).stderr
    assert (dump(store), files_under(tmp_path)) == before
