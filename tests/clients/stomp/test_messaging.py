import pytest
from harness.node import run_node_tests
from harness.oci_sdk import Oci, entry, eventually
from harness.polls import PROMPTLY
from harness.queues import Queue
from harness.server import Server
from harness.stomp_clients import LOGIN, BareStomp, Stomp, frame


def millis(time):
    return round(time.timestamp() * 1000)


def test_stompit(server):
    run_node_tests("stomp.test.js", server, STOMP_PORT=str(server.stomp_port), **LOGIN)


@pytest.mark.parametrize("version", ["1.0", "1.1", "1.2"])
def test_a_message_is_sent_delivered_and_acknowledged(connect, queue, version):
    client = connect(version)
    assert client.connected.headers["version"] == version
    client.send(f"{queue.id}/a:b/é", "héllo\0\r\n")
    [peeked] = queue.get(visibility_in_seconds=0)
    assert (peeked.content, peeked.metadata.channel_id) == ("héllo\0\r\n", "a:b/é")

    client.subscribe(queue.id, "mine", visibility=100)
    message = client.next_message()
    expected = {
        "subscription": "mine",
        "destination": f"{queue.id}/a:b/é",
        "oci-message-id": str(peeked.id),
        "delivery-count": "2",
        "content-length": "9",
        "expire-after": str(millis(peeked.expire_after)),
    }
    assert (message.body, {name: message.headers[name] for name in expected}) == (peeked.content, expected)
    assert 100_000 <= int(message.headers["visible-after"]) - millis(peeked.created_at) < 600_000
    assert ("ack" in message.headers) == (message.headers["message-id"] == str(peeked.id)) == (version == "1.2")
    assert queue.counts() == (0, 1)
    client.settle("ack", message)
    assert queue.counts() == (0, 0)


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_a_nack_redelivers_at_once_and_leaves_a_stale_receipt_that_does_nothing(connect, queue, version):
    client = connect(version)
    client.subscribe(queue.id)
    queue.put("job")
    first = client.next_message()
    client.settle("nack", first)
    second = client.next_message()
    assert (second.headers["destination"], second.headers["delivery-count"]) == (queue.id, "2")
    client.settle("ack", first)
    assert queue.counts() == (0, 1)


def test_a_subscription_to_a_channel_or_prefix_takes_nothing_else(connect, queue):
    client = connect()
    client.subscribe(f"{queue.id}/ch1", "exact")
    client.subscribe(f"{queue.id}/eu-*", "prefix")
    queue.put("nameless", *[entry(channel, channel) for channel in ("ch10", "ch1", "eu-west", "us-east")])
    messages = [client.next_message() for _ in range(2)]
    assert {m.headers["subscription"]: m.body for m in messages} == {"exact": "ch1", "prefix": "eu-west"}
    assert queue.counts() == (3, 2)


@pytest.mark.parametrize(("headers", "bound"), [({}, 20), ({"prefetch-count": 2}, 2)])
def test_a_subscriber_holds_a_bounded_number_and_pollers_get_the_rest(connect, queue, headers, bound):
    queue.put(*map(str, range(20)))
    queue.put(*map(str, range(20, 40)))
    client = connect()
    client.subscribe(queue.id, **headers)
    held = [client.next_message() for _ in range(bound)]
    assert [message.body for message in held] == [str(number) for number in range(bound)]
    assert queue.contents() == [str(bound)]
    client.settle("ack", held[0])
    assert client.next_message().body == str(bound + 1)
    assert queue.counts() == (38 - bound, bound + 1)


def test_a_lapsed_lease_frees_its_place(connect, queue):
    queue.put("job")
    client = connect()
    client.subscribe(queue.id, visibility=1, **{"prefetch-count": 1})
    assert [client.next_message().headers["delivery-count"] for _ in range(2)] == ["1", "2"]


def test_a_subscriber_that_stops_reading_is_given_no_more_than_its_socket_holds(bare, queue):
    bare.connect()
    bare.write(frame("SUBSCRIBE", id=0, destination=queue.id, ack="client-individual", prefetch_count=1000, receipt=1))
    assert bare.read().command == "RECEIPT"
    for _ in range(40):
        queue.put(*["x" * 250_000] * 2)
    visible, held = queue.counts()
    assert visible >= 30 and visible + held == 80
    assert [len(bare.read().body) for _ in range(80)] == [250_000] * 80


def test_subscribers_are_served_by_the_queues_scheduler(connect, sdk, make_queue, name):
    jobs = make_queue()
    jobs.channel("paused").set(Paused="true")
    jobs.channel("paused").send("paused")
    jobs.channel("flood").send_all(["flood"] * 50)
    client = connect()
    client.subscribe(sdk.find_queue(name).id, **{"prefetch-count": 1})
    message = client.next_message()
    jobs.channel("quiet").send("quiet")
    bodies = []
    for _ in range(10):
        client.settle("ack", message)
        message = client.next_message()
        bodies.append(message.body)
    assert sorted(bodies) == ["flood"] * 9 + ["quiet"]


@pytest.mark.parametrize("leaving", [frame("UNSUBSCRIBE", id=0, receipt=1), frame("DISCONNECT", receipt=1)])
def test_what_a_departed_subscriber_held_waits_out_its_visibility(bare, queue, leaving):
    queue.put("held")
    bare.connect()
    bare.write(frame("SUBSCRIBE", id=0, destination=queue.id, ack="client-individual"))
    held = bare.read()
    bare.write(leaving)
    assert bare.read().command == "RECEIPT"
    queue.put("later")
    assert [(m.content, m.delivery_count) for m in queue.get(limit=20, timeout_in_seconds=PROMPTLY)] == [("later", 1)]
    queue.delete(held.headers["ack"])
    assert queue.counts() == (0, 1)


def test_a_rejected_message_reaches_a_subscriber_to_the_dead_letters(connect, sdk):
    queue = sdk.create_queue(dead_letter_queue_delivery_count=1)
    client = connect()
    client.subscribe(f"{queue.id}-dlq", "dead")
    client.subscribe(queue.id, "live")
    client.send(f"{queue.id}/acme", "poison")
    client.settle("nack", client.next_message())
    dead = client.next_message()
    assert (dead.headers["subscription"], dead.headers["destination"]) == ("dead", f"{queue.id}-dlq/acme")
    client.settle("ack", dead)
    eventually(queue.dead_count, 0)


def test_a_send_fans_out_and_a_subscriber_reads_the_primary_group(connect, sdk):
    queue = sdk.create_grouped_queue()
    group = queue.add_group()
    client = connect()
    client.subscribe(queue.id)
    client.send(queue.id, "job")
    client.settle("ack", client.next_message())
    assert (queue.counts(), group.contents()) == ((0, 0), ["job"])


def test_deleting_the_queue_ends_its_subscribers(bare, queue):
    bare.connect()
    bare.write(frame("SUBSCRIBE", id=0, destination=queue.id, ack="client-individual", receipt=1))
    assert bare.read().command == "RECEIPT"
    queue.admin.delete_queue(queue.id)
    assert "no such queue" in bare.complaint()


def test_a_full_channel_is_named(bare, sdk, make_queue, name):
    make_queue().channel("noisy").set(MaxBytes=4)
    bare.connect()
    bare.write(frame("SEND", b"12345", destination=f"{sdk.find_queue(name).id}/noisy"))
    assert "Channel noisy " in bare.complaint()


@pytest.mark.one_process
def test_what_had_a_receipt_survives_a_crash_and_a_stop_says_why(tmp_path, closing):
    with Server(tmp_path, "--stomp-listen", "127.0.0.1:0") as server:
        queue = Oci(server).create_queue(visibility_in_seconds=600)
        client = closing(Stomp(server))
        client.subscribe(queue.id)
        for body in ("done", "held"):
            client.send(queue.id, body)
        done, held = client.next_message(), client.next_message()
        client.settle("ack", done)

        server.crash_and_restart()
        assert queue.counts() == (0, 1)
        closing(Stomp(server)).settle("nack", held)
        assert queue.contents() == ["held"]

        idle = closing(BareStomp(server))
        idle.connect()
        server.process.terminate()
        assert "stopping" in idle.complaint()
        idle.close()
        assert server.process.wait(timeout=30) == 0


def test_a_fifo_queue_can_be_subscribed_to_but_not_sent_to(bare, connect, sdk, sqs, name):
    jobs = Queue.create(sqs, f"{name}.fifo", FifoQueue="true", ContentBasedDeduplication="true")
    jobs.send_all("ab", MessageGroupId="acme")
    queue = sdk.find_queue(f"{name}.fifo")
    client = connect()
    client.subscribe(queue.id)
    assert [client.next_message().body for _ in range(2)] == ["a", "b"]
    bare.connect()
    bare.write(frame("SEND", b"c", destination=f"{queue.id}/acme"))
    assert "FIFO" in bare.complaint()


def test_a_message_comes_without_its_properties(connect, queue):
    queue.put(entry("job", properties={"colour": "red"}))
    client = connect()
    client.subscribe(queue.id)
    message = client.next_message()
    assert message.body == "job" and "colour" not in message.headers
