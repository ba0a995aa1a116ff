"""Finding messages by id, text and attribute."""

import base64
import uuid

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, redrive_policy
from harness.sdk import sqs_as


def text(value):
    return {"DataType": "String", "StringValue": value}


def search(admin, queue, **query):
    """Every page's messages."""
    found, after = [], {}
    while True:
        page = admin.get(f"/queues/{queue}/messages", **query, **after)
        found += page["messages"]
        if "next" not in page:
            return found
        after = {"after": page["next"]}


def bodies_of(messages):
    return sorted(message["body"] for message in messages)


@pytest.mark.parametrize("attributes", [{}, {"Partitions": 4}, {"FifoQueue": "true"}], ids=str)
def test_a_message_is_found_in_any_state_of_an_encrypted_queue_and_nothing_changes(guarded, attributes):
    fifo = "FifoQueue" in attributes
    name = f"ours-{uuid.uuid4().hex[:16]}" + ".fifo" * fifo
    queue, admin, ids = Queue.create(sqs_as(guarded, "test"), name, **attributes), Admin(guarded), {}
    for state in ["inFlight", "ready", "delayed"]:
        queue.set(DelaySeconds=900 * (state == "delayed"))
        more = {"MessageDeduplicationId": state} if fifo else {}
        sent = queue.send(f"order é {state}", MessageGroupId=state, MessageAttributes={"s": text(state)}, **more)
        ids[state] = sent["MessageId"]
        if state == "inFlight":
            queue.receive_one(VisibilityTimeout=3600, WaitTimeSeconds=20)
    before = search(admin, name)

    for state, sqs_id in ids.items():
        [message] = search(admin, name, id=sqs_id)
        assert message["state"] == state
        for query in [{"id": message["ociId"]}, {"id": f" {sqs_id.upper()} "}, {"contains": f"é {state}"}]:
            assert [each["id"] for each in search(admin, name, **query)] == [sqs_id]
        assert [each["id"] for each in search(admin, name, **{"attribute.s": state})] == [sqs_id]
    assert len(search(admin, name, contains="order", limit=1)) == 3
    assert bodies_of(search(admin, name, contains="order", state="ready")) == ["order é ready"]
    assert search(admin, name, contains="ORDER") == search(admin, name, id=str(uuid.uuid4())) == []
    assert search(admin, name) == before and queue.counts() == (1, 1, 1)


def test_all_that_is_given_must_match(server, jobs, name):
    blob = {"DataType": "Binary", "BinaryValue": b"\xff\x00"}
    jobs.send("one", MessageGroupId="eu/1", MessageAttributes={"a.b": text("x=1"), "c": text("y")})
    jobs.send("two", MessageGroupId="eu/2", MessageAttributes={"a.b": text("x=1"), "blob": blob})
    jobs.send("three", MessageGroupId="us/1", MessageAttributes={"a.b": text("x=10")})
    for flags, expected in [
        (["-a", "a.b=x=1"], ["one", "two"]),
        (["-a", "a.b=x=1", "-a", "c=y"], ["one"]),
        (["-a", "a.b=x=1", "--contains", "tw"], ["two"]),
        (["-a", "blob=" + base64.b64encode(b"\xff\x00").decode()], ["two"]),
        (["--contains", "t", "--channel", "eu/*"], ["two"]),
        (["--channel", "eu/*"], ["one", "two"]),
    ]:
        assert bodies_of(Sluice(server).json("peek", name, *flags)) == expected


def test_it_offers_to_look_in_dead_letters_and_groups(server, sqs, name):
    dead = Queue.create(sqs, f"{name}-dead")
    queue = Queue.create(sqs, name, RedrivePolicy=redrive_policy(dead), VisibilityTimeout=0)
    sent = queue.send("order 8812")["MessageId"]
    assert [len(queue.receive()) for _ in range(2)] == [1, 0]
    sluice = Sluice(server)
    assert f"Add --everywhere to look in {name}-dead too" in sluice("peek", name, "--id", sent, status=1)
    queue.send("order 8812 again")
    rows = sluice.table("peek", name, "--contains", "8812", "--everywhere")
    assert [row[0] for row in rows] == [name, f"{name}-dead"]
    assert len(search(Admin(server), name, contains="8812", everywhere="true", limit=1)) == 2

    grouped = Oci(server).create_grouped_queue(display_name=f"{name}-grouped")
    grouped.add_group()
    [put] = grouped.put(entry("for every group"))
    copies = sluice.json("peek", f"{name}-grouped", "--contains", "group", "--everywhere")
    assert len({copy["queue"] for copy in copies}) == 2 and {copy["ociId"] for copy in copies} == {put.id}


def test_a_dead_letter_queue_that_the_key_may_not_read_is_named_and_left_out(guarded):
    name, sqs = uuid.uuid4().hex[:16], sqs_as(guarded, "test")
    dead = Queue.create(sqs, f"theirs-{name}")
    dead.send("secret")
    Queue.create(sqs, f"ours-{name}", RedrivePolicy=redrive_policy(dead))
    page = Admin(guarded, "receiver").get(f"/queues/ours-{name}/messages", contains="secret", everywhere="true")
    assert (page["messages"], page["forbidden"], page["toSearch"]) == ([], [f"theirs-{name}"], 0)


def test_large_bodies_are_searched_to_their_end(server, jobs, name):
    for number in range(6):
        jobs.send("a" * 1_000_000 + f"b{number}")
    assert [each["body"][-2:] for each in search(Admin(server), name, contains="a" * 2000 + "b5")] == ["b5"]
    assert len(search(Admin(server), name, contains="ab")) == 6


@pytest.mark.parametrize(
    ("query", "complaint"),
    [
        ({"id": "8812abc"}, "SQS's whole UUID, or OCI's number"),
        ({"id": "0"}, "SQS's whole UUID, or OCI's number"),
        ({"contains": "x" * 2049}, "at most 2048 bytes"),
        ({f"attribute.{number}": "x" for number in range(11)}, "at most 10 attributes"),
        ({"attribute.": "x"}, "no such parameter"),
        ({"attribute": "a=b"}, "no such parameter"),
        ({"contains": "x", "after": "999999:0.0"}, "the `next` of an earlier answer"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(server, jobs, name, query, complaint):
    with pytest.raises(AdminError, match=complaint):
        Admin(server).get(f"/queues/{name}/messages", **query)
