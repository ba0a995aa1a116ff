"""The SDKs that need a compiler. Each program checks its own answers."""

import subprocess
from pathlib import Path

from harness.sdk import run_client

HERE = Path(__file__).parent


def test_java_v2(either_server, tmp_path):
    class_path = tmp_path / "class-path"
    resolve = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"
    subprocess.run(
        ["mvn", "--batch-mode", "--quiet", resolve, f"-Dmdep.outputFile={class_path}"], cwd=HERE / "java", check=True
    )
    trust = []
    if either_server.certificate:
        store = ["-keystore", tmp_path / "trusted", "-storepass", "changeit"]
        subprocess.run(["keytool", "-importcert", "-noprompt", "-file", either_server.certificate, *store], check=True)
        trust = [f"-Djavax.net.ssl.trustStore={store[1]}", f"-Djavax.net.ssl.trustStorePassword={store[3]}"]
    output = run_client(either_server, "java", *trust, "--class-path", class_path.read_text(), HERE / "java/Tour.java")
    assert output.splitlines() == ["digests", "batches", "dead letters", "errors"]


def test_go_v2(either_server, tmp_path):
    subprocess.run(["go", "test", "-c", "-o", tmp_path / "tour"], cwd=HERE / "go", check=True)
    assert run_client(either_server, tmp_path / "tour", "-test.v").count("--- PASS") == 3
