"""A node is compared with the live nodes as it joins. tests/unit/cluster has the races and the rotations."""

import pytest
from harness.cluster import Cluster
from harness.guarded import master_key_line
from harness.postgres import dump
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import BINARY, run_sluice


def key_file(path, *lines):
    path.write_text("".join(lines))
    return ["--master-key-file", str(path)]


@pytest.fixture(scope="module")
def encrypting(tmp_path_factory):
    directory = tmp_path_factory.mktemp("encrypting")
    keys = key_file(directory / "keys", master_key_line())
    with Cluster(directory, *keys, binaries=[BINARY]) as cluster:
        yield cluster, keys


@pytest.mark.parametrize(
    "difference, reason",
    [
        (
            lambda keys, _: [*keys, "--account", "111111111111"],
            "--account is 111111111111, and node {} has 000000000000",
        ),
        (lambda keys, _: [*keys, "--region", "eu-west-1"], "--region is eu-west-1, and node {} has us-east-1"),
        (lambda _, path: key_file(path, master_key_line()), "has no key that node {}"),
        (lambda *_: [], "needs --master-key-file, as node {}"),
    ],
    ids=["account", "region", "another key", "no key"],
)
def test_a_node_that_differs_is_refused_before_anything_is_encrypted(encrypting, tmp_path, difference, reason):
    cluster, keys = encrypting
    flags = ["--listen", "127.0.0.1:0", "--store", cluster.store, *difference(keys, tmp_path / "keys")]
    assert reason.format(cluster.nodes[0].address) in run_sluice("serve", *flags, status=1).stderr
    assert len(cluster.status()["nodes"]) == 1


def test_rolling_restarts_turn_encryption_on_and_then_replace_the_key(tmp_path):
    old, new = master_key_line(), master_key_line()
    with Cluster(tmp_path, "--shards", "2", binaries=[BINARY] * 2) as cluster:
        kept = Queue.create(sqs_client(cluster.url), "kept")
        for stage, lines in enumerate([[old], [new, old], [new]]):
            for index, node in enumerate(cluster.nodes):
                node.stop()
                node.flags[4:] = key_file(node.directory / "keys", *lines)
                node.start()
                queue = Queue.create(sqs_client(node.url), f"queue-{stage}-{index}")
                queue.send("readable anywhere")
                other = Queue(sqs_client(cluster.nodes[1 - index].url), queue.url)
                assert bodies(other.receive()) == ["readable anywhere"]
            if stage == 0:
                wait_for(lambda: "so encryption is on" in cluster.nodes[0].output)
                assert "stored unencrypted until" in cluster.nodes[0].output
            Queue(sqs_client(cluster.nodes[0].url), kept.url).send(f"the secret of stage {stage}")
        assert b"the secret".hex() not in dump(cluster.store)
        assert len(Queue(sqs_client(cluster.nodes[1].url), kept.url).receive()) == 3
