"""Wrote the files beside it. They stand for data that users have, so never write them again with a later build.

    PYTHONPATH=tests/clients faketime '2020-01-01 00:00:00' build/venv/bin/python <this file>

The date is long past on purpose. A server does not count a downtime of over 60 days, so whenever it opens these files,
leases, delays and retention go on from where they were.
"""

import json
import os
import tarfile
import tempfile
import time
from pathlib import Path

from harness.sample import store_sample
from harness.sdk import OFFLINE_ENVIRONMENT
from harness.server import Server, run_sluice

HERE = Path(__file__).parent


def main() -> None:
    if time.gmtime().tm_year != 2020:
        raise SystemExit("Run this under faketime")
    os.environ.update(OFFLINE_ENVIRONMENT)
    with tempfile.TemporaryDirectory() as directory:
        with Server(directory, "--shards", "2") as server:
            said = store_sample(server)
        run_sluice("backup", "--data", server.data, HERE / "sample.backup")
        with tarfile.open(HERE / "data.tar.xz", "x:xz") as archive:
            archive.add(server.data, "data", filter=lambda file: None if file.name.endswith("/reserve") else file)
    (HERE / "said.json").write_text(json.dumps(said, indent=2) + "\n")


if __name__ == "__main__":
    main()
