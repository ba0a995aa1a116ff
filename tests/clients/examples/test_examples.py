import re
import subprocess
import sys

from harness.server import ROOT


def run_example(name, server):
    command = [sys.executable, ROOT / "examples" / name, server.url]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_worker_does_every_job_without_an_empty_poll(server):
    *jobs, summary = run_example("worker.py", server).splitlines()
    assert jobs == ["Working on: resize cat.png", "Working on: resize dog.png", "Working on: send the newsletter"]
    assert re.fullmatch(r"Did 3 jobs in [123] polls\.", summary)


def test_the_quiet_tenant_overtakes_the_flood(server):
    output = run_example("noisy_tenant.py", server)
    served = int(re.search(r"after only (\d+) noisy jobs", output)[1])
    assert served < 100  # A fair coin gives 100 tails before 5 heads less than once in 1e24.
    assert f"has {1000 - served} still waiting" in output


def test_the_paid_tier_gets_most_of_the_work_and_the_free_tier_some(server):
    output = run_example("tiers.py", server)
    assert "and 500 were within their limit" in output
    # Shares are of time, which a busy machine distorts. Without the tree, the paid tenant would get about 16 jobs.
    assert 100 < int(re.search(r"(\d+) were paid", output)[1]) < 200


def test_each_caller_gets_its_own_reply(server):
    assert run_example("request_reply.py", server) == "weir -> WEIR\nlock -> LOCK\ncanal -> CANAL\n"
