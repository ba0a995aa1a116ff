import base64
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.queues import Queue, bodies, redrive_policy, wait_for


@pytest.fixture
def admin(server):
    return Admin(server)


@pytest.fixture
def path(name):
    return f"/queues/{name}"


def column(rows, member):
    return [row[member] for row in rows]


def test_queues_are_listed_in_pages_or_by_rank(admin, sqs, name):
    for letter, backlog in {"c": 1, "a": 0, "b": 3}.items():
        Queue.create(sqs, f"{name}-{letter}").send_all(range(backlog))

    def listed(**query):
        page = admin.get("/queues", search=name, limit=2, **query)
        assert page["total"] == 3
        return "".join(each[-1] for each in column(page["queues"], "name")), page.get("next")

    assert listed() == ("ab", f"{name}-b")
    assert listed(after=f"{name}-b") == ("c", None)
    assert listed(order="backlog") == ("bc", None)
    assert admin.get("/queues", search=name.upper())["total"] == 3
    assert listed(order="age")[0] in ("cb", "bc")  # They may have been sent within a millisecond.


@pytest.mark.parametrize("partitions", [1, 4])
def test_traffic_is_counted_once(admin, make_queue, path, partitions):
    jobs = make_queue(Partitions=partitions, ShortPollSample=partitions)

    def figures(*names):
        found = admin.get(path)["figures"]
        return [found[each] for each in names]

    assert jobs.receive() == jobs.channel("a").receive() == []
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(jobs.receive, WaitTimeSeconds=20)
        wait_for(lambda: figures("parkedPolls") == [1])
        jobs.send()
        jobs.delete(poll.result()[0])
    jobs.send_all("abc")
    jobs.receive_one()
    assert figures("sent", "received", "deleted", "ready", "inFlight") == [4, 2, 1, 2, 1]
    assert figures("emptyReceives", "parkedPolls") == [2, 0]


@pytest.mark.parametrize("partitions", [1, 3])
def test_channels_are_ranked(admin, make_queue, path, partitions):
    jobs = make_queue(Partitions=partitions)
    jobs.channel("old").send()
    wait_for(lambda: admin.get(path)["figures"]["oldestAgeMillis"] > 1)
    for channel, backlog in {"noisy": 9, "busy": 4, "new": 1}.items():
        jobs.channel(channel).send_all(range(backlog))
    jobs.send_all("ab")
    jobs.delete(jobs.channel("busy").receive_one())

    def ranked(**query):
        return admin.get(f"{path}/channels", **query)["channels"]

    assert [(each["channel"], each["ready"]) for each in ranked(limit=2)] == [("noisy", 9), ("busy", 3)]
    assert column(ranked(), "channel") == ["noisy", "busy", "", "new", "old"]
    assert column(ranked(order="age", limit=1), "channel") == ["old"]
    assert column(ranked(order="share", limit=1), "channel") == ["busy"]
    assert column(ranked(prefix="n*"), "channel") == ["noisy", "new"]


def test_a_dead_letter_ranks_by_when_it_was_first_sent(admin, sqs, jobs, name, path):
    source = Queue.create(sqs, f"{name}-source", RedrivePolicy=redrive_policy(jobs))
    source.channel("old").send()
    wait_for(lambda: admin.get(f"{path}-source")["figures"]["oldestAgeMillis"] > 1)
    jobs.channel("new").send()
    source.receive_one(VisibilityTimeout=0)
    assert source.receive() == []
    assert column(admin.get(f"{path}/channels", order="age", limit=1)["channels"], "channel") == ["old"]


def test_a_ranking_reaches_past_one_step(admin, jobs, path):
    for batch in range(210):
        jobs.send_batch([{"MessageBody": "x", "MessageGroupId": f"t{batch:03}{index}"} for index in range(10)])
    for channel in ("t1999", "t2000", "t2099"):
        jobs.channel(channel).send()
    ranking = admin.get(f"{path}/channels", limit=4)
    assert (ranking["total"], column(ranking["channels"], "channel")) == (2100, ["t1999", "t2000", "t2099", "t0000"])


def test_rules_are_set_listed_and_shown_on_their_channels(admin, jobs, path):
    for channel in ("eu-1", "eu*", "a.fifo"):  # SQS's names cannot spell the last two.
        jobs.send(MessageGroupId=channel)
    prefixed = admin.call("PATCH", f"{path}/rules", {"Paused": "true"}, prefix="eu*")
    exact = admin.call("PATCH", f"{path}/rules", {"MaxInFlight": "2"}, channel="eu*")
    assert (prefixed, exact) == (
        {"prefix": "eu*", "attributes": {"Paused": "true"}},
        {"channel": "eu*", "attributes": {"MaxInFlight": "2"}},
    )
    assert admin.get(f"{path}/rules")["rules"] == [exact, prefixed]
    in_force = {each["channel"]: each.get("rule") for each in admin.get(f"{path}/channels")["channels"]}
    assert in_force == {"eu-1": prefixed, "eu*": exact, "a.fifo": None}
    assert len(jobs.receive()) == 2
    admin.call("PATCH", f"{path}/rules", {"Paused": ""}, prefix="eu*")
    assert admin.get(f"{path}/rules")["rules"] == [exact]


def test_a_peek_shows_every_state_and_changes_nothing(admin, jobs, path):
    jobs.send("taken")
    jobs.receive_one()
    jobs.send("later", DelaySeconds=600)
    attributes = {"key": {"DataType": "Binary", "BinaryValue": b"\xff"}}
    sent = jobs.send("<b>é</b>", MessageGroupId="a+b", MessageAttributes=attributes)

    def peeked(**query):
        return admin.get(f"{path}/messages", **query)["messages"]

    assert column(peeked(), "state") == ["inFlight", "delayed", "ready"]
    assert [column(peeked(state=state), "body") for state in ("inFlight", "delayed")] == [["taken"], ["later"]]
    [ready] = peeked(channel="a+b")
    assert (ready["id"], ready["body"]) == (sent["MessageId"], "<b>é</b>")
    assert ready["attributes"] == [{"name": "key", "type": "Binary", "valueBase64": base64.b64encode(b"\xff").decode()}]
    assert jobs.receive_one()["Attributes"]["ApproximateReceiveCount"] == "1"


def test_pages_of_a_peek_cover_every_partition(admin, make_queue, path):
    jobs = make_queue(Partitions=3)
    for channel in "abcde":
        jobs.channel(channel).send_all(f"{channel}{number}" for number in range(7))
    pages = [admin.get(f"{path}/messages", limit=12)]
    while "next" in pages[-1]:
        pages.append(admin.get(f"{path}/messages", limit=12, after=pages[-1]["next"]))
    seen = [body for page in pages for body in column(page["messages"], "body")]
    assert sorted(seen) == [f"{channel}{number}" for channel in "abcde" for number in range(7)]


def test_the_unnamed_channel_is_ranked_once_and_whole(admin, make_queue, path):
    jobs = make_queue(Partitions=4)
    for _ in range(20):
        jobs.send()
    for channel in "abcdefgh":
        jobs.channel(channel).send_all(range(10))
    ranked = admin.get(f"{path}/channels", limit=2)["channels"]
    assert [(each["channel"], each["ready"]) for each in ranked] == [("", 20), ("a", 10)]


def test_paused_false_frees_one_channel_from_a_paused_prefix(admin, server, jobs, name, path):
    jobs.channel("*").set(Paused="true")
    for channel in ("sqs", "admin", "command", "other"):
        jobs.channel(channel).send(channel)
    jobs.channel("sqs").set(Paused="false")
    admin.call("PATCH", f"{path}/rules", {"Paused": "false"}, channel="admin")
    Sluice(server)("rule", name, "command", "--paused", "false")
    assert sorted(bodies(jobs.receive())) == ["admin", "command", "sqs"]


def test_a_purge_takes_only_what_it_names(admin, jobs, path):
    for channel in ("a", "ab", "b"):
        jobs.channel(channel).send(channel)
    assert admin.call("DELETE", f"{path}/messages", channel="a") == {"messages": 1}
    assert column(admin.get(f"{path}/messages")["messages"], "body") == ["ab", "b"]
    admin.call("DELETE", f"{path}/messages")
    assert jobs.counts() == (0, 0, 0)


def test_a_redrive_shows_its_progress_and_can_be_cancelled(admin, sqs, jobs, name, path):
    source = Queue.create(sqs, f"{name}-source", RedrivePolicy=redrive_policy(jobs))
    jobs.send_all(range(100))
    assert admin.get(path)["deadLetterSources"] == [f"{name}-source"]
    started = admin.call("POST", f"{path}/redrives", destination=f"{name}-source", perSecond=2)
    with pytest.raises(AdminError, match="409 Conflict: .* already"):
        admin.call("POST", f"{path}/redrives")
    wait_for(lambda: admin.get(f"{path}/redrives")["redrives"][0]["moved"])
    admin.call("DELETE", f"{path}/redrives/{started['id']}")
    [ended] = wait_for(
        lambda: [one for one in admin.get(f"{path}/redrives")["redrives"] if one["status"] == "cancelled"]
    )
    assert (ended["toMove"], ended["moved"]) == (100, source.counts()[0])


def test_ocis_groups_and_dead_letters_are_reachable(admin, server, name, path):
    queue = Oci(server).create_grouped_queue(display_name=name, dead_letter_queue_delivery_count=1)
    group = queue.add_group("audit")
    queue.put(entry("poison"))
    [message] = group.get()
    group.update(message.receipt, 0)

    listed = admin.get("/queues", search=name, hidden="true")["queues"]
    names = [re.sub(r"group-\d+", "group-N", each.removeprefix(name)) for each in column(listed, "name")]
    assert sorted(names) == ["", ":dead-letters", ":group-N", ":group-N:dead-letters"]
    [audit] = [each for each in listed if each.get("displayName") == "audit"]
    dead = f"/queues/{audit['deadLetterQueue']}"
    [letter] = wait_for(lambda: admin.get(f"{dead}/messages")["messages"])
    assert (letter["body"], letter["deadLetterOf"], letter["ociId"]) == ("poison", audit["name"], message.id)

    admin.call("PATCH", f"/queues/{audit['name']}/rules", {"Weight": "2"}, prefix="*")
    admin.call("POST", f"{dead}/redrives")
    assert wait_for(group.contents) == ["poison"]
    assert admin.get(path)["figures"]["ready"] == 1


def test_every_shard_has_a_serving_node(admin, jobs, path):
    layout = admin.get("/nodes")
    assert set(column(layout["nodes"], "state")) == {"serving"}
    assert set(column(layout["shards"], "node")) <= set(column(layout["nodes"], "address"))
    [shard] = admin.get(path)["shards"]
    assert layout["shards"][shard]["partitions"] >= 1


@pytest.mark.parametrize(
    ("method", "target", "body", "refusal"),
    [
        ("GET", "-absent", None, "404 NoSuchQueue"),
        ("GET", ":dead-letters", None, "404 NoSuchQueue"),
        ("GET", "/nothing", None, "404 NotFound"),
        ("PUT", "/rules", None, "405 MethodNotAllowed"),
        ("GET", "/channels?limit=101", None, "400 .* from 1 to 100"),
        ("GET", "/channels?order=size", None, "400 .* backlog, age, share"),
        ("GET", "/channels?prefix=a", None, r"400 .* end in \*"),
        ("GET", "/channels?channel=%ff", None, "400 .* UTF-8"),
        ("GET", "/messages?after=1.0", None, "400 .* earlier answer"),
        ("DELETE", "/messages?chanel=a", None, "400 .* no such parameter"),
        ("DELETE", "/messages?channel=", None, "400 .* empty"),
        ("DELETE", "/messages?channel=a&channel=b", None, "400 .* twice"),
        ("PATCH", "/rules", b"{}", "400 MissingParameter"),
        ("PATCH", "/rules?channel=a", b'{"Weight": 2}', "400 .* object of strings"),
        ("PATCH", "/rules?channel=a", b'{"Paused": "true", "Weight": "0"}', "400 .* 1 to 1000"),
        ("POST", "/redrives", None, "409 .* Only a dead-letter queue"),
        ("DELETE", "/redrives/none", None, "404 NotFound"),
    ],
)
def test_a_bad_request_names_its_fault_and_changes_nothing(admin, jobs, path, method, target, body, refusal):
    jobs.channel("a").send("kept")
    with pytest.raises(AdminError, match=refusal):
        admin.send(method, path + target, body)
    assert bodies(jobs.receive()) == ["kept"]
