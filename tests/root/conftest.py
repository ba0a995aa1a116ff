"""An ext4 file system of the test's own, on a loop device over an image file."""

import fcntl
import os
import struct
import subprocess
from pathlib import Path

import pytest

EXT4_IOC_SHUTDOWN = 0x8004587D
EXT4_GOING_FLAGS_NOLOGFLUSH = 2
IMAGE_BYTES = 256 << 20


class Disk:
    def __init__(self, directory):
        self.image = directory / "disk.img"
        self.path = directory / "mount"
        self.path.mkdir()
        with open(self.image, "wb") as image:
            image.truncate(IMAGE_BYTES)
        # No blocks are kept back for root, which is who the server runs as here.
        subprocess.run(["mkfs.ext4", "-q", "-b", "4096", "-m", "0", self.image], check=True)

    def mount(self):
        subprocess.run(["mount", "-o", "loop", self.image, self.path], check=True)

    def unmount(self):
        subprocess.run(["umount", self.path], check=True)

    def cut_power(self):
        """Drops the page cache's unwritten data and the journal's open transaction, and fails all further I/O."""
        descriptor = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
        try:
            # Were the image not mounted, this would stop the machine's own file system.
            device = os.fstat(descriptor).st_dev
            backing = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/loop/backing_file")
            if not self.image.samefile(backing.read_text().strip()):
                raise RuntimeError(f"{self.path} is not on {self.image}")
            fcntl.ioctl(descriptor, EXT4_IOC_SHUTDOWN, struct.pack("I", EXT4_GOING_FLAGS_NOLOGFLUSH))
        finally:
            os.close(descriptor)

    def restore_power(self):
        self.unmount()
        self.mount()

    def free_bytes(self):
        status = os.statvfs(self.path)
        return status.f_bavail * status.f_frsize


@pytest.fixture
def disk(tmp_path):
    """Mounted at `tmp_path`/mount. A Server on `tmp_path` keeps its data there, and its output elsewhere."""
    disk = Disk(tmp_path)
    disk.mount()
    try:
        (disk.path / "data").mkdir()
        (tmp_path / "data").symlink_to(disk.path / "data")
        disk.restore_power()
        yield disk
    finally:
        disk.unmount()
        disk.image.unlink()
