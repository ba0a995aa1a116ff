"""[[queues]] in the config file."""

import concurrent.futures
import json
import re

import pytest
from harness.cluster import Cluster
from harness.queues import Queue, bodies
from harness.sdk import sqs_client
from harness.server import ROOT, Server, run_sluice

MANUAL = (ROOT / "docs/configuration.md").read_text()
[EXAMPLE] = [block for block in re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL) if "[[queues]]" in block]


def serving(directory, text):
    (directory / "sluice.toml").write_bytes(text.encode())
    return Server(directory, "--config", "sluice.toml")


def refusal(directory, text):
    (directory / "sluice.toml").write_text(text)
    flags = ["--listen", "127.0.0.1:0", "--data", directory / "data", "--config", directory / "sluice.toml"]
    return run_sluice("serve", *flags, status=1).stderr.splitlines()[-1]


def queue_of(server, name="orders"):
    return Queue(sqs_client(server.url), name)


def test_the_manuals_example_as_a_windows_editor_saves_it(tmp_path):
    with serving(tmp_path, "\ufeff" + EXAMPLE.replace("\n", "\r\n")) as server:
        orders = queue_of(server)
        assert orders.attributes()["VisibilityTimeout"] == "60"
        policy = {"deadLetterTargetArn": queue_of(server, "orders-dead").arn, "maxReceiveCount": 5}
        assert json.loads(orders.attributes()["RedrivePolicy"]) == policy
        assert orders.sqs.list_queue_tags(QueueUrl="orders")["Tags"] == {"team": "billing"}
        assert queue_of(server, "events.fifo").attributes()["ContentBasedDeduplication"] == "true"
        orders.send_all(range(5), MessageGroupId="trial-1")
        assert len(orders.receive()) == 2


def test_a_restart_sets_what_is_declared_and_leaves_the_rest(tmp_path):
    with serving(tmp_path, EXAMPLE) as server:
        orders = queue_of(server)
        orders.send("kept")
        orders.set(VisibilityTimeout=1, ReceiveMessageWaitTimeSeconds=2)
        orders.channel("trial-*").set(MaxInFlight=9, Weight=4)
    with serving(tmp_path, EXAMPLE) as server:
        assert "queues 1, rules 1" in server.output
        attributes = queue_of(server).channel("trial-*").attributes()
        names = ["VisibilityTimeout", "ReceiveMessageWaitTimeSeconds", "MaxInFlight", "Weight"]
        assert [attributes[name] for name in names] == ["60", "2", "2", "4"]
    with serving(tmp_path, EXAMPLE) as server:
        assert "from the config" not in server.output
    with serving(tmp_path, "") as server:
        assert bodies(queue_of(server).receive()) == ["kept"]


def test_the_manuals_tiers_are_declared_once(tmp_path):
    [tiers] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/tenants.md").read_text(), re.DOTALL)
    with serving(tmp_path, tiers) as server:
        jobs = queue_of(server, "jobs")
        assert jobs.attributes("ChannelSeparator", "RetryDelayMaxSeconds") == {
            "ChannelSeparator": "/",
            "RetryDelayMaxSeconds": "900",
        }
        assert jobs.channel("free/*").attributes()["MaxSendsPerSecond"] == "100"
        assert jobs.channel("paid/acme/urgent").attributes()["Priority"] == "1"
    with serving(tmp_path, tiers) as server:
        assert "from the config" not in server.output


def test_a_policy_may_be_a_table(tmp_path):
    statement = {"Effect": "Allow", "Principal": "*", "Action": "sqs:SendMessage"}
    members = "".join(f'{key} = "{value}"\n' for key, value in statement.items())
    text = f'[[queues]]\nname = "orders"\n[[queues.policy.Statement]]\n{members}'
    with serving(tmp_path, text) as server:
        assert json.loads(queue_of(server).attributes()["Policy"])["Statement"] == [statement]
    with serving(tmp_path, text) as server:
        assert "from the config" not in server.output


def test_a_shorter_retention_applies_when_it_drops_nothing(tmp_path):
    with serving(tmp_path, EXAMPLE) as server:
        queue_of(server).send()
    with serving(tmp_path, '[[queues]]\nname = "orders"\nMessageRetentionPeriod = 3600') as server:
        assert queue_of(server).attributes()["MessageRetentionPeriod"] == "3600"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("visibility_timout = 1", "3: visibility_timout: no such attribute"),
        ("visibility_timeout = -1", "3: visibility_timeout: Invalid value '-1'"),
        ("DelaySeconds = 1\ndelay_seconds = 2", "4: delay_seconds: it is given twice"),
        ("delay_seconds = [1]", "3: delay_seconds: give a string"),
        ("tags = 1", "3: tags: give a table"),
        ("max_sends_per_second = 5", "3: max_sends_per_second: it limits channels"),
        ('channel_separator = "*"', "3: channel_separator: Invalid value '*'"),
        ('dead_letter_queue = "a"', "3: dead_letter_queue: give both"),
        ('dead_letter_queue = "a"\nmax_receive_count = 0', "4: max_receive_count: "),
        ('[[queues]]\nname = "q"', "4: name: this queue is already declared"),
        ('[[queues]]\nname = "no spaces"', "4: name: give 1 to 80"),
        ("[[queues]]", "3: queues: each needs a name"),
        ("[queues.rules]", "3: queues.rules: head each one with [[queues.rules]]"),
        ("[[queues.rules]]\nweight = 1", "3: rules: each needs a channel"),
        ('[[queues.rules]]\nchannel = ""', "4: channel: give a channel's id"),
        ('[[queues.rules]]\nchannel = "a"\nweight = 0', "5: weight: Invalid value '0'"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, lines, cause):
    assert f"sluice.toml:{cause}" in refusal(tmp_path, f'[[queues]]\nname = "q"\n{lines}')
    assert not (tmp_path / "data").exists()


def test_a_declaration_that_the_data_rules_out_changes_nothing(tmp_path):
    with serving(tmp_path, EXAMPLE):
        pass
    start = '[[queues]]\nname = "new"\n[[queues]]\nname = "orders"\nvisibility_timeout = 5\n'
    for lines, cause in [
        ("partitions = 2", "6: partitions: Partitions is fixed"),
        ("delay_seconds = 901", "6: delay_seconds: "),
        ('dead_letter_queue = "absent"\nmax_receive_count = 1', "6: dead_letter_queue: "),
        ('dead_letter_queue = "events.fifo"\nmax_receive_count = 1', "6: dead_letter_queue: "),
    ]:
        assert f"sluice.toml:{cause}" in refusal(tmp_path, start + lines)
    with serving(tmp_path, "") as server:
        assert "QueueUrls" not in sqs_client(server.url).list_queues(QueueNamePrefix="new")
        assert queue_of(server).attributes()["VisibilityTimeout"] == "60"


def test_nodes_that_start_together_make_each_queue_once(tmp_path):
    (tmp_path / "sluice.toml").write_text(EXAMPLE)
    cluster = Cluster(tmp_path, "--config", tmp_path / "sluice.toml")
    try:
        with concurrent.futures.ThreadPoolExecutor() as threads:
            list(threads.map(lambda node: node.start(), cluster.nodes))
        assert re.findall("from the config: (.*)", cluster.output) == ["queues 3, rules 2"]
        assert [len(sqs_client(node.url).list_queues()["QueueUrls"]) for node in cluster.nodes] == [3, 3, 3]
    finally:
        cluster.kill()
        cluster.balancer.close()
