"""What is committed builds, installs and packages. It is one test, so that one release build serves all three."""

import os
import re
import signal
import subprocess

from harness.queues import Queue, bodies
from harness.sdk import sqs_client
from harness.server import ROOT


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def serves_a_round_trip(*command, cwd):
    with subprocess.Popen([*command, "--listen", "127.0.0.1:0"], cwd=cwd, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr:
                print(line, end="")
                if serving := re.search(r"Serving on (\S+)", line):
                    break
            jobs = Queue.create(sqs_client(serving[1]), "jobs")
            jobs.send("hello")
            messages = jobs.receive()
            jobs.delete(messages[0])
            assert (bodies(messages), jobs.counts()) == (["hello"], (0, 0, 0))
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


def test_a_clone_its_installation_and_its_package_each_serve(tmp_path, monkeypatch):
    clone, prefix, root = (tmp_path / name for name in ("clone", "prefix", "root"))
    monkeypatch.setenv("CCACHE_BASEDIR", str(clone))
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    first_command = re.search(r"```sh\n(.*)\n", (clone / "README.md").read_text())[1]
    serves_a_round_trip(first_command, cwd=clone)

    run("cmake", "--install", "build/release", "--prefix", prefix, cwd=clone)
    package = clone / run("scripts/package", cwd=clone).strip()
    run("dpkg-deb", "--raw-extract", package, root)
    clone.rename(tmp_path / "out-of-reach")

    serves_a_round_trip(prefix / "bin/sluice", "serve", cwd=tmp_path)
    assert sorted(os.listdir(prefix)) == ["bin", "share"]

    unit = root / "lib/systemd/system/sluice.service"
    command = re.search("ExecStart=(.*)", unit.read_text())[1].replace(" /", f" {root}/")
    serves_a_round_trip(*f"{root}{command}".split(), "--data", tmp_path / "data", cwd=tmp_path)
    assert "libssl3" in (root / "DEBIAN/control").read_text()
    assert os.access(root / "DEBIAN/postinst", os.X_OK)
    assert (root / "etc/sluice/sluice.toml").stat().st_mode & 0o777 == 0o640
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
