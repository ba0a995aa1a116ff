"""Pipelined frames keep their order, whatever one of them has to wait for."""

import signal

import pytest
from harness.cluster import Cluster
from harness.oci_sdk import Oci
from harness.stomp_clients import BareStomp, frame


def send_pipelined(client, queue, count):
    client.write(*[frame("SEND", b"%d" % number, destination=queue.id, receipt=number) for number in range(count)])


def check_order(client, queue, count):
    assert [client.read().command for _ in range(count)] == ["RECEIPT"] * count
    received = [content for _ in range(count // 20) for content in queue.contents(limit=20)]
    assert received == [str(number) for number in range(count)]


def test_sends_to_a_new_encrypted_queue_wait_for_its_key_in_order(guarded, closing):
    sdk = Oci(guarded)
    for _ in range(3):
        queue = sdk.create_queue()
        client = closing(BareStomp(guarded))
        client.connect()
        send_pipelined(client, queue, 400)
        check_order(client, queue, 400)


@pytest.mark.one_process
def test_a_node_that_was_cut_off_waits_for_the_catalog_before_it_looks_for_a_queue(tmp_path, closing):
    with Cluster(tmp_path, "--stomp-listen", "127.0.0.1:0") as cluster:
        stalled, *others = cluster.nodes
        client = closing(BareStomp(stalled))
        client.connect()
        stalled.process.send_signal(signal.SIGSTOP)
        try:
            cluster.settle(others)
            queue = Oci(others[0]).create_queue()
            send_pipelined(client, queue, 1)
        finally:
            stalled.process.send_signal(signal.SIGCONT)
        assert client.read().command == "RECEIPT"
        assert queue.contents() == ["0"]
        client.close()
