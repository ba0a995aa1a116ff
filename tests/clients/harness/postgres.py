"""A PostgreSQL of the test's own, reached through a socket in a temporary directory."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from harness.queues import wait_for
from harness.server import ROOT


class SqlError(Exception):
    pass


def run_sql(url, script):
    """Gives the rows, one to a line. Stops at the first error."""
    command = ["psql", "--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set", "ON_ERROR_STOP=1", url]
    result = subprocess.run(command, input=script, capture_output=True, text=True)
    if result.returncode:
        raise SqlError(result.stderr)
    return result.stdout.strip()


def dump(url, *options):
    """The database as an SQL script, which is the same for the same contents."""
    pg_dump = Path(os.environ.get("SLUICE_TEST_POSTGRES", ""), "pg_dump")  # It refuses a newer server.
    script = subprocess.run([pg_dump, *options, url], check=True, stdout=subprocess.PIPE, text=True).stdout
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", script)  # These lines hold a random key.


def documented(beginning):
    """The manual's block of SQL that begins so."""
    blocks = re.findall(r"(?s)```sql\s+(.*?)```", (ROOT / "docs/postgresql.md").read_text())
    [block] = [block for block in blocks if block.startswith(beginning)]
    return block


def url_of_hosts(*servers):
    return f"postgresql://sluice@/postgres?port=5432&host={','.join(str(each.directory) for each in servers)}"


class Postgres:
    def __init__(self, *options):
        # Not under pytest's directory, which an unprivileged user cannot enter.
        self.directory = Path(tempfile.mkdtemp(prefix="sluice-postgres-"))
        self.options = options
        self.process = None

    def url(self, database="postgres", user="sluice"):
        return f"postgresql://{user}@/{database}?host={self.directory}&port=5432"

    def start(self):
        with open(self.directory / "log", "a") as log:
            command = [ROOT / "scripts/lib/run-postgres", self.directory, *self.options]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        wait_for(self.answers)
        return self

    def answers(self):
        assert self.process.poll() is None, (self.directory / "log").read_text()
        return subprocess.run(["pg_isready", "--quiet", "--dbname", self.url()]).returncode == 0

    def sql(self, statement, database="postgres"):
        return run_sql(self.url(database), statement)

    def configure(self, **settings):
        """They take effect a moment later."""
        changes = "".join(f"ALTER SYSTEM SET {name} = '{value}';" for name, value in settings.items())
        self.sql(changes + "SELECT pg_reload_conf()")

    def stop(self, how=signal.SIGQUIT):
        """SIGINT is a clean shutdown, and SIGQUIT one that needs recovery."""
        self.process.send_signal(how)
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.directory)
