"""Every later build opens what was written at format level 2."""

import json
import shutil
from pathlib import Path

import pytest
from harness.formats import backup_level, directory_level
from harness.level_2_sample import verify_level_2_sample
from harness.sample import verify_sample
from harness.server import Server, run_sluice

FIXTURE = Path(__file__).parent / "format-2"
SAID = json.loads((FIXTURE / "said.json").read_text())
ADDITIONS = FIXTURE / "additions"


def test_a_data_directory_of_format_2_opens_whole(tmp_path):
    shutil.unpack_archive(FIXTURE / "data.tar.xz", tmp_path)
    assert directory_level(tmp_path / "data") == 2
    assert "sound, with 6 queues and 17 messages" in run_sluice("check", "--data", tmp_path / "data").stdout
    with Server(tmp_path) as server:
        verify_sample(server, SAID)


def test_a_backup_of_format_2_restores_whole(tmp_path):
    assert backup_level(FIXTURE / "sample.backup") == 2
    run_sluice("restore", "--data", tmp_path / "data", FIXTURE / "sample.backup")
    with Server(tmp_path) as server:
        verify_sample(server, SAID)


@pytest.mark.parametrize("source", ["directory", "backup"])
def test_what_format_2_adds_opens_whole(tmp_path, source):
    if source == "directory":
        shutil.unpack_archive(ADDITIONS / "data.tar.xz", tmp_path)
    else:
        run_sluice("restore", "--data", tmp_path / "data", ADDITIONS / "sample.backup")
    with Server(tmp_path, "--master-key-file", str(ADDITIONS / "master.keys")) as server:
        verify_level_2_sample(server, json.loads((ADDITIONS / "said.json").read_text()))
