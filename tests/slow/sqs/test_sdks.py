"""The SDKs that need a compiler. Each program checks its own answers."""

from pathlib import Path

from harness.sdk import run_client
from harness.toolchains import go_test_program, run_java

HERE = Path(__file__).parent


def test_java_v2(either_server, tmp_path):
    output = run_java(either_server, HERE / "java", "Tour", tmp_path)
    assert output.splitlines() == ["digests", "batches", "dead letters", "errors"]


def test_go_v2(either_server, tmp_path):
    assert run_client(either_server, go_test_program(HERE / "go", tmp_path), "-test.v").count("--- PASS") == 3
