"""Starts and stops the real binary, on a free loopback port."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
import weakref
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("SLUICE_TEST_BINARY", ROOT / "build/release/sluice"))
PATH_WITH_SLUICE = f"{BINARY.parent}:{os.environ['PATH']}"


def run_sluice(*arguments, status=0, binary=BINARY):
    """Runs a command that ends by itself, and expects this exit status."""
    result = subprocess.run([binary, *arguments], capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result


class Server:
    """`sluice serve` on `directory`/data, with its output in `directory`/server.log. A restart keeps the port."""

    certificate = None  # The file for clients to trust, if it speaks TLS.
    host = "127.0.0.1"
    wrapper = ()  # A command that runs it.

    def __init__(self, directory, *flags, memory=False, binary=BINARY):
        self.binary = binary
        self.directory = Path(directory)
        self.data = self.directory / "data"
        self.flags = [*(["--memory"] if memory else ["--data", str(self.data)]), *flags]
        self.port = 0
        self.process = None

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    @property
    def url(self):
        return f"http://{self.address}"

    @property
    def stomp_port(self):
        return int(re.search(r"STOMP is on 127\.0\.0\.1:(\d+)\s", self.output)[1])

    @property
    def trust(self):
        """The variables that make other programs accept its certificate."""
        names = ["AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE", "OCI_CLI_CERT_BUNDLE"]
        return dict.fromkeys(names, self.certificate) if self.certificate else {}

    @property
    def output(self):
        return (self.directory / "server.log").read_text()

    def command(self):
        return [*self.wrapper, self.binary, "serve", "--listen", self.address, *self.flags]

    def reserve_port(self):
        """Keeps a port from other programs while the server is down, so that it can come back on it.

        The server can share it, as both sockets have SO_REUSEADDR and this one never listens.
        """
        holder = socket.socket()
        weakref.finalize(self, holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def start(self):
        self.port = self.port or self.reserve_port()
        with open(self.directory / "server.log", "w") as log:
            self.process = subprocess.Popen(self.command(), stdout=log, stderr=log, cwd=self.directory)
        while not (serving := re.search(r"Serving on https?://[\d.]+:(\d+)\s", self.output)):
            assert self.process.poll() is None, self.output
            time.sleep(0.005)
        self.port = int(serving[1])
        return self

    def stop(self):
        """Sends SIGTERM, and expects a clean exit."""
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(timeout=30) == 0, self.output
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process = None

    def crash_and_restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.stop()


def fetch_from_new_server(path, kind=Server):
    """What a lone server without keys answers. `kind` is bound here, before a run on clusters replaces Server."""
    with tempfile.TemporaryDirectory() as directory, kind(directory, memory=True) as server:
        return urllib.request.urlopen(server.url + path).read()
