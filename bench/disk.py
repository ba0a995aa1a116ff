"""The disk's own cost of a commit, to set beside a server's."""

import mmap
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

BLOCK = 4096
BLOCKS = 1024


@contextmanager
def committing(directory: Path) -> Iterator[Callable[[], None]]:
    """Gives a function that writes one block directly, over an old one, and syncs it."""
    with tempfile.NamedTemporaryFile(dir=directory) as file, mmap.mmap(-1, BLOCK) as block:
        os.write(file.fileno(), bytes(BLOCK * BLOCKS))
        os.fsync(file.fileno())
        direct = os.open(file.name, os.O_WRONLY | os.O_DIRECT)
        places = cycle(range(0, BLOCK * BLOCKS, BLOCK))

        def commit() -> None:
            os.pwrite(direct, block, next(places))
            os.fdatasync(direct)

        try:
            yield commit
        finally:
            os.close(direct)


def slowest_sync_ms(directory: Path, seconds: float) -> float:
    """Of a bystander that syncs a block every 5 ms. A stall that it shares is the machine's, not the server's."""
    slowest = 0.0
    with committing(directory) as commit:
        began = due = time.monotonic()
        while due < began + seconds:
            due = time.monotonic() + 0.005
            time.sleep(0.005)
            commit()
            slowest = max(slowest, time.monotonic() - due)
    return slowest * 1000
