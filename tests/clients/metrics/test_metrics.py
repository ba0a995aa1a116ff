"""/metrics, the example rules and dashboard, and the log's formats."""

import json
import re
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest
from harness.admin import Admin
from harness.backlogs import await_deliveries
from harness.guarded import SECRET, GuardedServer
from harness.metrics import scrape, values_in
from harness.queues import NO_SUCH_QUEUE, Queue, redrive_policy, refused, wait_for
from harness.sdk import sqs_as, sqs_client
from harness.server import ROOT, Server
from harness.topics import Topic, dead_letters_to, sns_client

PROMTOOL = shutil.which("promtool") or ROOT / "build/venv/bin/promtool"
MONITORING = ROOT / "examples/monitoring"


def promtool(*arguments, text=None):
    result = subprocess.run([PROMTOOL, *arguments], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_figures_follow_the_traffic_and_promtool_accepts_them(tmp_path):
    with Server(tmp_path) as server:
        sqs = sqs_client(server.url)
        jobs = Queue.create(sqs, "jobs", RedrivePolicy=redrive_policy(Queue.create(sqs, "dead")))
        jobs.receive()
        jobs.send_all(range(7), MessageGroupId='a"}\\n')
        jobs.send(DelaySeconds=600)
        jobs.delete(jobs.receive(3)[0])
        with refused(NO_SUCH_QUEUE):
            sqs.get_queue_url(QueueName="absent")
        topic, undelivered = Topic.create(sns_client(server.url), "events"), Queue.create(sqs, "undelivered")
        lossy = topic.subscribe(f"{jobs.arn}-absent")
        saved = topic.subscribe(f"{jobs.arn}-gone", RedrivePolicy=dead_letters_to(undelivered))
        topic.publish()
        await_deliveries(Admin(server), lossy, dropped=1)
        await_deliveries(Admin(server), saved, deadLettered=1)
        text = scrape(server)
    promtool("check", "metrics", text=text)
    values = values_in(text)
    figures = {"ready_messages": 4, "in_flight_messages": 2, "delayed_messages": 1, "empty_receives_total": 1, "up": 1}
    figures |= {"sent_messages_total": 8, "received_messages_total": 3, "deleted_messages_total": 1, "parked_polls": 0}
    assert {name: values[f'sluice_queue_{name}{{queue="jobs"}}'] for name in figures} == figures
    assert values['sluice_queue_oldest_message_age_seconds{queue="jobs"}'] > 0
    assert values[r'sluice_channel_ready_messages{queue="jobs",channel="a\"}\\n"}'] == 4
    assert values['sluice_dead_letter_queue_info{queue="dead",source="jobs"}'] == 1
    counts = [f'sluice_request_duration_seconds_count{{api="sqs",operation="{name}"}}' for name in ("send", "delete")]
    assert [values[series] for series in counts] == [2, 1]
    assert values['sluice_request_errors_total{api="sqs",fault="client"}'] == 1
    assert values['sluice_commit_duration_seconds_bucket{le="+Inf"}'] >= 4
    assert 0 < values["sluice_disk_used_bytes"] < values["sluice_disk_size_bytes"]

    assert values['sluice_topic_published_messages_total{topic="@events"}'] == 1
    labels = f'topic="@events",subscription="{lossy.name}"'
    figures = {"failing": 1, "backlog_messages": 0, "matched_messages_total": 1, "delivered_messages_total": 0}
    figures |= {"failed_attempts_total": 1, "dropped_messages_total": 1, "dead_lettered_messages_total": 0}
    assert {name: values[f"sluice_subscription_{name}{{{labels}}}"] for name in figures} == figures
    assert (
        values[f'sluice_subscription_undelivered_messages_total{{{labels},cause="queue-missing",fate="dropped"}}'] == 1
    )
    assert values[f'sluice_dead_letter_queue_info{{queue="undelivered",source="{saved.name}"}}'] == 1

    served = {series.split("{")[0] for series in values}
    for example in MONITORING.iterdir():
        assert set(re.findall(r"sluice_\w+", example.read_text())) <= served
    manual = (ROOT / "docs/operations.md").read_text()
    assert [
        name
        for name in re.findall(r"# TYPE sluice_(?:queue_|channel_|subscription_)?(\w+)", text)
        if name not in manual
    ] == []


def test_the_ready_age_leaves_out_delayed_and_leased_messages(tmp_path):
    with Server(tmp_path) as server:
        jobs = Queue.create(sqs_client(server.url), "jobs")

        def ages():
            values = values_in(scrape(server))
            return [values[f'sluice_queue_oldest_{kind}message_age_seconds{{queue="jobs"}}'] for kind in ("", "ready_")]

        jobs.send(DelaySeconds=900)
        jobs.send()
        jobs.receive_one()
        assert wait_for(lambda: ages()[0] > 0.2)
        assert ages()[1] == 0
        jobs.send()
        assert wait_for(lambda: ages()[1] > 0)
        assert ages()[1] < ages()[0] - 0.1


def test_memory_is_shared_out_within_the_bound_and_follows_the_messages(tmp_path):
    with Server(tmp_path, "--memory-bytes", "200MiB", "--cache-bytes", "50MiB") as server:
        jobs = Queue.create(sqs_client(server.url), "jobs")
        jobs.send_all(range(10))
        values = values_in(scrape(server))
        limits = [value for series, value in values.items() if series.startswith("sluice_memory_limit_bytes")]
        assert 150 << 20 < sum(limits) < values["sluice_memory_bound_bytes"] == 200 << 20
        assert values['sluice_memory_limit_bytes{use="cache"}'] == 50 << 20
        assert values['sluice_memory_used_bytes{use="index"}'] > 1000
        jobs.sqs.purge_queue(QueueUrl=jobs.url)
        assert values_in(scrape(server))['sluice_memory_used_bytes{use="index"}'] == 0


def test_every_queue_is_listed_but_only_the_top_channels(tmp_path):
    (tmp_path / "sluice.toml").write_text("".join(f'[[queues]]\nname = "q{index}"\n' for index in range(600)))
    with Server(tmp_path, "--config", "sluice.toml", memory=True) as server:
        sqs = sqs_client(server.url)
        for index in range(25):
            channels = "abcdefgggg" if index >= 5 else "a"
            Queue(sqs, f"q{index}").send_batch([{"MessageBody": "x", "MessageGroupId": each} for each in channels])
        values = values_in(scrape(server))
    assert sum(series.startswith("sluice_queue_up") for series in values) == 600
    ranked = {series for series in values if series.startswith("sluice_channel_ready")}
    series = 'sluice_channel_ready_messages{{queue="q{}",channel="{}"}}'
    assert ranked == {series.format(index, channel) for index in range(5, 25) for channel in "gabcd"}


def test_a_key_sees_only_its_own_queues(tmp_path):
    with GuardedServer(tmp_path) as server:
        sqs = sqs_as(server)
        theirs = Queue.create(sqs, "theirs-1")
        theirs.send(MessageGroupId="theirs-tenant")
        Queue.create(sqs, "ours-1", RedrivePolicy=redrive_policy(theirs)).send(MessageGroupId="acme")
        for login in (None, "test:wrong", "test", f"nobody:{SECRET}"):
            with pytest.raises(urllib.error.HTTPError) as caught:
                scrape(server, login)
            assert (caught.value.code, caught.value.headers["WWW-Authenticate"][:5]) == (401, "Basic")
        ours = values_in(scrape(server, f"sender:{SECRET}"))
        assert ours and all('queue="ours-1"' in series and "theirs" not in series for series in ours)
        assert values_in(scrape(server, f"partner:{SECRET}")) == {}
        everything = scrape(server, f"test:{SECRET}")
        assert "theirs-tenant" in everything and "sluice_disk_used_bytes" in everything


def test_the_example_rules_and_the_dashboards_queries_parse(tmp_path):
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]]
    rules = [{"record": f"panel_{index}", "expr": query} for index, query in enumerate(queries)]
    (tmp_path / "panels.yml").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", MONITORING / "alerts.yml", tmp_path / "panels.yml")


def test_users_text_stays_on_its_line_in_both_log_formats(tmp_path):
    data = 'a"\n\x1b[2J\x9b\u2028%v{}é'
    logs = {}
    for form in ("text", "json"):
        server = Server(tmp_path, "--log-format", form)
        server.flags[1] = data
        with server:
            pass
        logs[form] = server.output.splitlines()
        assert len(logs[form]) == 3 and all(line.isprintable() for line in logs[form])
    assert logs["text"][1].endswith(r'a"\n\u001b[2J\u009b\u2028%v{}é')
    _, serving, stopping = map(json.loads, logs["json"])
    assert serving["message"].endswith(data)
    assert stopping == {"time": stopping["time"], "level": "info", "message": "Stopping"}
