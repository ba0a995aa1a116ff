"""Starting a cluster: flags, data from a single node, and who may call a node."""

import contextlib
import socket
import struct

import pytest
from harness.cluster import Cluster, as_node, new_store
from harness.guarded import GuardedServer
from harness.queues import Queue, bodies, redrive_policy
from harness.sdk import sqs_as, sqs_client
from harness.server import run_sluice


@pytest.mark.parametrize(
    "store, complaint",
    [
        ("mysql://user:hunter2@127.0.0.1/db", "give a URL such as postgresql://"),
        ("postgresql://user:hunter2@[::1/db", "must be a connection string"),
        ("postgresql://user:hunter2@/db?host={directory}", "No such file or directory"),
        ("postgresql://user:a%40hunter2%2F@/db@home?host={directory}", "No such file or directory"),
        ("postgresql://user:a@hunter2@/db?host={directory}", "write @ as %40"),
        ("postgresql://user:hunter2/a@/db?host={directory}", "/ as %2F"),
        ("postgresql://user:hunter2/a@?host={directory}", "/ as %2F"),
        ("postgresql://user:hunter2@/db?host={directory}&sslmod=require", "names of its parameters"),
    ],
)
def test_a_bad_store_gets_one_line_without_the_password(store, complaint, tmp_path):
    flags = ["--listen", "127.0.0.1:0", "--store", store.format(directory=tmp_path)]
    [line] = run_sluice("serve", *flags, status=2 if "mysql" in store else 1).stderr.splitlines()
    assert complaint in line and "hunter2" not in line


@pytest.mark.parametrize("command", ["serve --stor {}", "serve --stor={}", "backup --data {} never", "restore {}"])
def test_a_misplaced_url_is_not_quoted(command, tmp_path):
    words = command.format(f"postgresql://user:hunter2@/db?host={tmp_path}").split()
    error = run_sluice(*words, status=2 if words[0] == "serve" else 1).stderr
    assert "postgresql://…" in error and "hunter2" not in error


def test_advertise_must_name_a_host_and_needs_a_store():
    serve = ["serve", "--listen", "127.0.0.1:0", "--advertise"]
    assert "needs --store" in run_sluice(*serve, "127.0.0.1", "--memory", status=1).stderr
    assert "must be a host" in run_sluice(*serve, "0.0.0.0:1", "--store", new_store(), status=1).stderr


def test_a_single_nodes_backup_is_restored_into_a_cluster_only_once(own_server, tmp_path):
    queue = Queue.create(sqs_client(own_server.url), "jobs.fifo", FifoQueue=True, ContentBasedDeduplication=True)
    queue.send_all(range(10), MessageGroupId="g")
    store, backup = new_store(), tmp_path / "backup"
    assert "no cluster has used" in run_sluice("cluster", "status", "--store", store, status=1).stderr
    run_sluice("backup", "--data", own_server.data, backup)
    assert "1 queue and 10 messages" in run_sluice("restore", "--store", store, backup).stdout

    with Cluster(tmp_path, "--shards", "6", store=store) as cluster:
        assert "used already" in run_sluice("restore", "--store", store, backup, status=1).stderr
        restored = Queue(sqs_client(cluster.url), queue.url)
        restored.set(VisibilityTimeout=60)
        assert bodies(restored.receive()) == [str(number) for number in range(10)]


def peer_socket(cluster):
    host, port = cluster.status()["nodes"][0]["peer_address"].split(":")
    return socket.create_connection((host, int(port)), timeout=30)


def framed(message):
    return struct.pack("<I", len(message)) + message


def test_nodes_with_tls_and_encryption_serve_each_other_and_no_stranger(tmp_path):
    cluster = Cluster(tmp_path)
    cluster.nodes = [
        as_node(GuardedServer(node.directory, "--advertise", "127.0.0.1"), cluster.store) for node in cluster.nodes
    ]
    for node in cluster.nodes:
        node.master_keys.write_text(cluster.nodes[0].master_keys.read_text())
    with cluster:
        dead = Queue.create(sqs_as(cluster.nodes[0]), "dead")
        queues = [Queue.create(sqs_as(node), "jobs", RedrivePolicy=redrive_policy(dead)) for node in cluster.nodes]
        queues[0].send("sealed")
        assert bodies(queues[1].receive(VisibilityTimeout=0)) == ["sealed"]
        assert queues[2].receive() == []
        assert bodies(dead.receive(WaitTimeSeconds=20)) == ["sealed"]

        keyless = run_sluice("serve", "--listen", "127.0.0.1:0", "--store", cluster.store, status=1)
        assert "needs --master-key-file" in keyless.stderr
        assert len(cluster.status()["nodes"]) == 3

        greeting, wrong_proof, ping = b"\x08\x01\x12\x10" + b"n" * 16, b"\x1a\x20" + b"p" * 32, b""
        with cluster.nodes[0].tls().wrap_socket(peer_socket(cluster), server_hostname="127.0.0.1") as stranger:
            stranger.sendall(framed(greeting))
            assert stranger.recv(100)[4:8] == greeting[:4]
            stranger.sendall(framed(wrong_proof) + framed(ping))
            assert stranger.recv(100) == b""
        with peer_socket(cluster) as plain, contextlib.suppress(ConnectionResetError):
            plain.sendall(framed(greeting))
            assert greeting[:4] not in plain.recv(100)
