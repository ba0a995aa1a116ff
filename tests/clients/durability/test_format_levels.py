"""Only the server raises a directory's format level. The other commands keep their source's."""

import json
import shutil
from pathlib import Path

import pytest
from harness.formats import NEWEST_LEVEL, backup_level, directory_level, files_under
from harness.sample import verify_sample
from harness.server import Server, run_sluice

HERE = Path(__file__).parent
LEVELS = range(1, NEWEST_LEVEL + 1)


def unpack(level, directory):
    shutil.unpack_archive(HERE / f"format-{level}/data.tar.xz", directory)
    return directory / "data"


def test_a_new_directory_and_its_backup_have_the_newest_level(own_server, tmp_path):
    run_sluice("backup", "--data", own_server.data, tmp_path / "backup")
    assert (directory_level(own_server.data), backup_level(tmp_path / "backup")) == (NEWEST_LEVEL, NEWEST_LEVEL)
    assert "from format level" not in own_server.output


def test_the_server_raises_an_old_directory_once_and_logs_it(tmp_path):
    data = unpack(1, tmp_path)
    with Server(tmp_path) as server:
        assert directory_level(data) == NEWEST_LEVEL
        assert server.output.count(f"from format level 1 to {NEWEST_LEVEL}") == 1
        server.crash_and_restart()
        assert "from format level" not in server.output
        verify_sample(server, json.loads((HERE / "format-1/said.json").read_text()))


@pytest.mark.parametrize("level", LEVELS)
def test_check_salvage_and_backup_leave_their_source_alone_and_keep_its_level(level, tmp_path):
    data = unpack(level, tmp_path)
    before = files_under(data)
    run_sluice("check", "--data", data)
    run_sluice("check", "--data", data, "--salvage", tmp_path / "salvaged")
    run_sluice("backup", "--data", data, tmp_path / "backup")
    assert files_under(data) == before
    assert (directory_level(tmp_path / "salvaged"), backup_level(tmp_path / "backup")) == (level, level)


@pytest.mark.parametrize("level", LEVELS)
def test_a_restored_directory_has_its_backups_level(level, tmp_path):
    run_sluice("restore", "--data", tmp_path / "data", HERE / f"format-{level}/sample.backup")
    assert directory_level(tmp_path / "data") == level
