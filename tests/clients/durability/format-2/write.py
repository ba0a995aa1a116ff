"""Writes the files beside it, with today's binary. It needs the Debian package faketime.

    scripts/build
    PYTHONPATH=tests/clients faketime '2020-01-01 00:00:00' build/venv/bin/python <this file>

Format 1's writer stores the sample that every level holds. `additions/` has what level 2 adds, with the master key and
the secrets that open it, which protect nothing else.

Until a release has shipped format level 2, run it again whenever that level changes. After that the files stand for
data that users have, so never write them again.
"""

import importlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

from harness.level_2_sample import store_level_2_sample
from harness.managed_keys import master_key_flags
from harness.server import Server


def main() -> None:
    writer: Any = importlib.import_module("durability.format-1.write")
    # The writer replaces no file, and a failed run should leave the old ones.
    with tempfile.TemporaryDirectory() as directory:
        writer.HERE = Path(directory)
        writer.main()

        writer.HERE = Path(directory) / "additions"
        writer.HERE.mkdir()
        key_flags = master_key_flags(writer.HERE)
        writer.Server = lambda *arguments: Server(*arguments, *key_flags)
        writer.store_sample = store_level_2_sample
        writer.main()
        shutil.copytree(directory, Path(__file__).parent, dirs_exist_ok=True, copy_function=shutil.copyfile)


if __name__ == "__main__":
    main()
