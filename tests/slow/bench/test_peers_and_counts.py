"""The benchmarks that install large tools still run. Nothing here depends on how fast anything is."""

import subprocess
import sys

from harness.server import BINARY, ROOT


def table_of(benchmark, directory, *flags):
    command = [sys.executable, ROOT / f"bench/{benchmark}.py", f"--binary={BINARY}", f"--directory={directory}", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert list(directory.iterdir()) == []
    return [line.strip("| ").split(" | ") for line in result.stdout.splitlines() if line.startswith("| 1")]


def test_rabbitmq_takes_the_same_load(tmp_path):
    rows = table_of("compare", tmp_path, "--peers=rabbitmq", "--rounds=1", "--duration=1", "--connections=4")
    rates = {row[0]: int(row[2].replace(",", "")) for row in rows if row[1] == "RabbitMQ quorum queue"}
    assert rates.keys() == {"1", "10"}
    assert all(rates.values())


def test_a_lone_message_takes_at_least_a_read_a_commit_and_a_write_for_each_request(tmp_path):
    [row] = table_of("costs", tmp_path, "--duration=2", "--connections=4")
    instructions, allocations, calls, switches = (float(cell.replace(",", "")) for cell in row[2:])
    assert instructions > allocations > 0
    assert calls >= 9
    assert switches > 0
