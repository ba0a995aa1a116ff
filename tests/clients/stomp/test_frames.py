"""The protocol itself, and input that no client library would send."""

import pytest
from harness.oci_sdk import eventually
from harness.polls import PROMPTLY
from harness.stomp_clients import LOGIN, frame

MIB = 1 << 20


@pytest.fixture(scope="module")
def shared_queue(sdk):
    return sdk.create_queue()


@pytest.mark.parametrize(
    ("headers", "version"),
    [({}, "1.0"), ({"accept_version": "1.1,1.0"}, "1.1"), ({"accept_version": "1.0,1.2,2.0", "host": "x"}, "1.2")],
)
@pytest.mark.parametrize("command", ["CONNECT", "STOMP"])
def test_the_highest_shared_version_is_chosen(bare, command, headers, version):
    bare.write(frame(command, **LOGIN, **headers, unknown="ignored"))
    connected = bare.read()
    assert (connected.command, connected.headers["version"]) == ("CONNECTED", version)


@pytest.mark.parametrize(
    ("first", "complaint"),
    [
        (frame("CONNECT", accept_version="2.0", **LOGIN), "1.0,1.1,1.2"),
        (frame("CONNECT", accept_version="1.2", heart_beat="soon", **LOGIN), "heart-beat"),
        (frame("SEND", destination="anywhere"), "must be CONNECT"),
        (b"GET / HTTP/1.1\r\n\r\n", "no STOMP command"),
    ],
    ids=["version", "heart-beat", "send", "http"],
)
def test_a_bad_opening_is_refused(bare, first, complaint):
    bare.write(first)
    assert complaint in bare.complaint()


def subscribe(**headers):
    return frame("SUBSCRIBE", **{"id": 0, "destination": "QUEUE", "ack": "client-individual", **headers})


BAD_FRAMES = {
    "no STOMP command": frame("send", destination="QUEUE"),
    "already connected": frame("CONNECT", **LOGIN),
    "name:value": b"SEND\ndestination\n\n\0",
    "before the blank line": b"SEND\ndestination:QUEUE\0",
    "no known escape": frame("SEND", destination="QUEUE/a\\t"),
    "header is not UTF-8": b"SEND\ndestination:QUEUE/\xff\n\n\0",
    "more than 64 headers": b"SEND\n" + b"destination:QUEUE\n" * 65 + b"\n\0",
    "exceed 16384 bytes": b"SEND\ndestination:" + b"x" * 17_000,
    "whole number of bytes": frame("SEND", destination="QUEUE", content_length=-1),
    "longer than its content-length": frame("SEND", b"abc", destination="QUEUE", content_length=2),
    "exceeds 1048576": b"SEND\ndestination:QUEUE\ncontent-length:99999999999\n\n",
    "body exceeds": b"SEND\ndestination:QUEUE\n\n" + b"x" * 2 * MIB,
    "at most 262144": frame("SEND", b"x" * 262_145, destination="QUEUE"),
    "body is not UTF-8": frame("SEND", b"\xff", destination="QUEUE"),
    "needs the header destination": frame("SEND"),
    "no such queue": frame("SEND", destination="/queue/orders"),
    "takes no messages": frame("SEND", destination="QUEUE-dlq"),
    "no * or control": frame("SEND", destination="QUEUE/a*"),
    "does not take the header colour": frame("SEND", destination="QUEUE", colour="red"),
    "Transactions": frame("SEND", destination="QUEUE", transaction="t"),
    "Transactions are": frame("BEGIN", transaction="t"),
    "Transactions are not": frame("COMMIT"),
    "not supported": frame("ABORT"),
    "client-individual": subscribe(ack="auto"),
    "needs the header id": subscribe(id=""),
    "visibility must be": subscribe(visibility=0),
    "prefetch-count must be": subscribe(prefetch_count=1001),
    "at most 256 bytes": subscribe(destination="QUEUE/" + "x" * 257),
    "already has a subscription": subscribe() * 2,
    "at most 256 subscriptions": b"".join(subscribe(id=number) for number in range(257)),
    "names no message": frame("ACK", id="junk"),
}


@pytest.mark.parametrize("complaint", BAD_FRAMES)
def test_a_bad_frame_gets_an_error_and_harms_no_other_connection(bare, connect, shared_queue, complaint):
    bystander = connect()
    bystander.subscribe(shared_queue.id)
    bare.connect()
    bare.write(BAD_FRAMES[complaint].replace(b"QUEUE", shared_queue.id.encode()))
    assert complaint in bare.complaint()

    bystander.send(shared_queue.id, "fine")
    message = bystander.next_message()
    bystander.settle("ack", message)
    bystander.confirmed("unsubscribe", "s")
    assert (message.body, shared_queue.counts()) == ("fine", (0, 0))


def test_frames_are_answered_in_order_and_none_is_acted_on_after_a_bad_one(bare, queue):
    bare.connect()
    sends = [frame("SEND", b"%d" % number, destination=queue.id, receipt=number) for number in range(600)]
    unanswered = frame("SEND", b"last", destination=queue.id)
    bare.write(*sends, unanswered, frame("BEGIN", receipt="bad"), frame("SEND", destination=queue.id))
    answers = [(answer.command, answer.headers["receipt-id"]) for answer in iter(bare.read, None)]
    assert answers == [*(("RECEIPT", str(number)) for number in range(600)), ("ERROR", "bad")]
    assert queue.counts() == (601, 0)
    assert queue.contents(limit=20) == [str(number) for number in range(20)]


def test_sends_still_count_when_the_client_hangs_up_straight_after(bare, queue):
    bare.connect()
    bare.write(*[frame("SEND", b"job", destination=queue.id)] * 500)
    bare.close()
    eventually(queue.counts, (500, 0))


def test_a_frame_may_come_a_byte_at_a_time_with_crlf_escapes_and_repeated_headers(bare, queue):
    bare.connect()
    head = f"\r\n\nSEND\r\ndestination:{queue.id}/a\\cb\\\\\r\ndestination:ignored\r\nreceipt:r\\n\\r\\c\r\n"
    for byte in f"{head}content-type:text/plain\r\ncontent-length:3\r\n\r\na\0b\0\r\n".encode():
        bare.write(bytes([byte]))
    assert bare.read().headers == {"receipt-id": "r\\n\\r\\c"}
    [message] = queue.get()
    assert (message.content, message.metadata.channel_id) == ("a\0b", "a:b\\")


def test_heart_beats_keep_a_quiet_connection_open(connect, queue):
    client = connect(heartbeats=(500, 100), heart_beat_receive_scale=300)
    assert client.connected.headers["heart-beat"] == "100,500"
    for _ in range(32):  # Longer than the server would wait for a client that sent none.
        client.beats.get(timeout=PROMPTLY)
    client.send(queue.id, "still here")


def test_a_client_that_promised_heart_beats_and_sends_none_is_dropped(bare):
    assert bare.connect(heart_beat="1,0").headers["heart-beat"] == "0,100"
    assert "silent" in bare.complaint()
