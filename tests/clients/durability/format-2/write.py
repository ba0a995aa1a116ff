"""Writes the files beside it, with format 1's writer and today's binary. It needs the Debian package faketime.

    scripts/build
    PYTHONPATH=tests/clients faketime '2020-01-01 00:00:00' build/venv/bin/python <this file>

Until a release has shipped format level 2, run it again whenever that level changes. After that the files stand for
data that users have, so never write them again.
"""

import importlib
import shutil
import tempfile
from pathlib import Path


def main() -> None:
    writer = importlib.import_module("durability.format-1.write")
    # The writer replaces no file, and a failed run should leave the old ones.
    with tempfile.TemporaryDirectory() as directory:
        writer.HERE = Path(directory)
        writer.main()
        for file in writer.HERE.iterdir():
            shutil.copyfile(file, Path(__file__).parent / file.name)


if __name__ == "__main__":
    main()
