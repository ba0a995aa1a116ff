"""Every later build opens what the first one wrote."""

import json
import shutil
from pathlib import Path

from harness.sample import verify_sample
from harness.server import Server, run_sluice

FIXTURE = Path(__file__).parent / "format-1"
SAID = json.loads((FIXTURE / "said.json").read_text())


def test_a_data_directory_of_format_1_opens_whole(tmp_path):
    shutil.unpack_archive(FIXTURE / "data.tar.xz", tmp_path)
    assert (tmp_path / "data/format").read_text() == "sluice 1\n"
    assert "sound, with 6 queues and 17 messages" in run_sluice("check", "--data", tmp_path / "data").stdout
    with Server(tmp_path) as server:
        verify_sample(server, SAID)


def test_a_backup_of_format_1_restores_whole(tmp_path):
    run_sluice("restore", "--data", tmp_path / "data", FIXTURE / "sample.backup")
    with Server(tmp_path) as server:
        verify_sample(server, SAID)
