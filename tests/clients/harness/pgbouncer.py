"""A PgBouncer in transaction mode, in front of one Postgres and reached like one."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness.queues import wait_for
from harness.server import ROOT

CONFIG = """
[databases]
* = host={server} port=5432
[pgbouncer]
pool_mode = transaction
unix_socket_dir = {directory}
listen_port = 5432
auth_type = trust
auth_file = {directory}/users
"""


class PgBouncer:
    def __init__(self, postgres, **settings):
        self.directory = Path(tempfile.mkdtemp(prefix="sluice-pgbouncer-"))
        lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
        (self.directory / "ini").write_text(CONFIG.format(server=postgres.directory, directory=self.directory) + lines)
        (self.directory / "users").write_text('"sluice" ""\n')

    def url(self, database="postgres"):
        return f"postgresql://sluice@/{database}?host={self.directory}&port=5432"

    def listens(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()
        return "process up" in (self.directory / "log").read_text()

    def __enter__(self):
        program = shutil.which("pgbouncer", path=f"{ROOT}/build/venv/bin:{os.environ['PATH']}:/usr/sbin")
        assert program, "scripts/test installs PgBouncer"
        unprivileged = ["setpriv", "--pdeathsig", "KILL"]
        if os.geteuid() == 0:  # It refuses to run as root.
            shutil.chown(self.directory, "nobody")
            unprivileged += ["--reuid", "nobody", "--regid", str(pwd.getpwnam("nobody").pw_gid), "--clear-groups"]
        with open(self.directory / "log", "w") as log:
            self.process = subprocess.Popen([*unprivileged, program, self.directory / "ini"], stdout=log, stderr=log)
        wait_for(self.listens)
        return self

    def __exit__(self, *_):
        try:
            self.listens()
        finally:
            self.process.kill()
            self.process.wait()
            shutil.rmtree(self.directory)
