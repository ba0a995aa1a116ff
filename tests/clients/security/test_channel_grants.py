"""A key with grants on channels, at work beside another tenant. test_tenant_routes.py tries every route."""

import tomllib
from contextlib import closing

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.guarded import KEYS, SECRET, tenanted_server
from harness.managed_keys import queue_as, subscriber
from harness.oci_sdk import Oci, OciQueue, entry, eventually
from harness.oci_sdk import refused as oci_refused
from harness.queues import NO_SUCH_QUEUE, Queue, bodies, channel_of, outcomes, redrive_policy, refused, wait_for
from harness.sdk import sqs_as
from harness.server import run_sluice


def denied(text="not authorized"):
    return refused("AccessDenied", text, 403)


def seen_by(server, queue, *keys):
    return [Queue(sqs_as(server, key), queue.url) for key in keys]


@pytest.fixture
def sqs(tenanted):
    return sqs_as(tenanted)


@pytest.fixture
def fifo(sqs, name):
    return Queue.create(sqs, f"{name}.fifo", FifoQueue="true")


@pytest.fixture
def own_tenanted(tmp_path):
    with tenanted_server(tmp_path) as running:
        yield running


def send_as(queue, group, deduplication_id="same"):
    return queue.send(group, MessageGroupId=group, MessageDeduplicationId=deduplication_id)["MessageId"]


@pytest.mark.parametrize("settings", [{}, {"Partitions": 4}, {"Partitions": 4, "ChannelSeparator": "/"}])
def test_a_tenant_works_in_its_own_channels_and_counts_only_those(tenanted, make_queue, name, settings):
    jobs = make_queue(**settings)
    [acme] = seen_by(tenanted, jobs, "acme")
    groups = [f"{tenant}/{number}" for number in range(4) for tenant in ("acme", "rival")]
    batch = [{"MessageBody": group, "MessageGroupId": group} for group in [*groups, "acme"]] + [{"MessageBody": "x"}]
    assert outcomes(acme.send_batch(batch)) == ["ok", "AccessDenied"] * 4 + ["AccessDenied"] * 2
    jobs.send_batch(batch[1::2])
    assert (jobs.counts(), acme.channel("acme/*").counts()) == ((9, 0, 0), (4, 0, 0))

    admin = Admin(tenanted, "acme")
    for described in (admin.get(f"/queues/{name}"), *admin.get("/queues", search=name)["queues"]):
        assert described["limitedTo"] == {grant: ["acme/*"] for grant in ("view", "send", "receive", "manage")}
        assert [described["figures"][figure] for figure in ("ready", "channels", "sent")] == [4, 4, 0]
    assert admin.get(f"/queues/{name}/channels", channel="acme/1")["total"] == 4

    held = []
    wait_for(lambda: held.extend(jobs.receive()) or len(held) == 9)
    receipts = [{"Id": str(at), "ReceiptHandle": each["ReceiptHandle"]} for at, each in enumerate(held)]
    expected = ["ok" if each["Body"].startswith("acme/") else "AccessDenied" for each in held]
    assert outcomes(acme.sqs.delete_message_batch(QueueUrl=jobs.url, Entries=receipts)) == expected
    assert jobs.counts() == (0, 5, 0)


def test_a_group_outside_the_url_stays_within_the_grant(tenanted, jobs):
    [acme] = seen_by(tenanted, jobs, "acme")
    acme.channel("acme/1").send(MessageGroupId="rival/1")
    assert channel_of(jobs.receive_one()) == "acme/1"


def test_a_subscription_gets_only_its_tenants_messages(tenanted, jobs, name):
    queue = Oci(tenanted).find_queue(name)
    with closing(subscriber(tenanted, ("acme", SECRET), f"{queue.id}/acme/*")) as client:
        queue.put(entry("the rival's", "rival/1"), entry("nobody's"), entry("acme's", "acme/1"))
        assert client.read().body == b"acme's"
        assert jobs.counts() == (2, 1, 0)


def test_each_grant_has_its_own_channels(own_tenanted):
    own_tenanted.write_keys(KEYS | {"app": {"send": ["jobs~in", "jobs~eu/*"], "receive": ["jobs~out"]}})
    own_tenanted.reload()
    jobs = Queue.create(sqs_as(own_tenanted), "jobs")
    [app] = seen_by(own_tenanted, jobs, "app")
    app.channel("in").send()
    app.channel("eu/1").send()
    jobs.channel("out").send("reply")
    assert bodies(app.channel("out").receive()) == ["reply"]
    message = jobs.channel("in").receive_one()
    for forbidden in (app.channel("out").send, app.channel("in2").send, app.channel("in").receive):
        with denied():
            forbidden()
    with denied():
        app.delete(message)
    with denied():
        app.sqs.purge_queue(QueueUrl="jobs~in")
    assert Admin(own_tenanted, "app").get("/queues/jobs")["figures"]["channels"] == 3


def test_a_ranking_of_branches_counts_nothing_beyond_the_grant(own_tenanted):
    own_tenanted.write_keys(KEYS | {"app": {"view": ["jobs~free/acme*", "jobs~free/"]}})
    own_tenanted.reload()
    jobs = Queue.create(sqs_as(own_tenanted), "jobs", ChannelSeparator="/")
    for channel in ("free/", "free/acme/1", "free/rival/1"):
        jobs.channel(channel).send()
    for selector, name in [({"prefix": "free/acme*"}, "free/acme/"), ({"channel": "free/"}, "free/")]:
        ranked = Admin(own_tenanted, "app").get("/queues/jobs/channels", branches="true", **selector)["channels"]
        assert [(each["channel"], each["ready"]) for each in ranked] == [(name, 1)]


def test_only_a_grant_on_the_channel_reveals_that_a_queue_does_not_exist(tenanted, name):
    with refused(NO_SUCH_QUEUE):
        Queue(sqs_as(tenanted, "acme"), name).channel("acme/1").receive()
    with denied():
        Queue(sqs_as(tenanted, "acme"), f"theirs-{name}").channel("acme/1").receive()


def test_a_tenant_sees_the_rules_that_bind_it_and_cannot_lift_them(tenanted, jobs, name):
    for selector in ("*", "acme/*", "rival/*"):
        jobs.channel(selector).set(Paused="true")
    [acme] = seen_by(tenanted, jobs, "acme")
    for selector in ("acme/*", "acme/1"):
        with denied("takes a grant on the whole queue"):
            acme.channel(selector).set(Paused="false")
    acme.sqs.delete_queue(QueueUrl=f"{jobs.url}~acme/*")
    rules = Admin(tenanted, "acme").get(f"/queues/{name}/rules")["rules"]
    assert sorted(rule["prefix"] for rule in rules) == ["*", "acme/*"]
    acme.channel("acme/1").send()
    assert acme.channel("acme/1").receive() == []


def test_a_tenant_neither_suppresses_nor_detects_anothers_message(own_tenanted):
    jobs = Queue.create(sqs_as(own_tenanted), "ours-jobs.fifo", FifoQueue="true")
    acme, rival = seen_by(own_tenanted, jobs, "acme", "rival")
    senders = [(acme, "acme/1"), (rival, "rival/1"), (jobs, "shared")]
    ids = [send_as(*sender) for sender in senders]
    assert len(set(ids)) == 3
    assert send_as(acme, "acme/2") == ids[0]

    acme.sqs.purge_queue(QueueUrl="ours-jobs~acme/*.fifo")
    own_tenanted.crash_and_restart()
    assert [send_as(*sender) for sender in senders[1:]] == ids[1:]
    assert sorted(bodies(jobs.receive())) == ["rival/1", "shared"]


def test_the_same_content_from_two_tenants_is_two_messages(tenanted, fifo):
    fifo.set(ContentBasedDeduplication="true")
    for key in ("acme", "rival") * 2:
        seen_by(tenanted, fifo, key)[0].send("same", MessageGroupId=f"{key}/1")
    assert fifo.counts() == (2, 0, 0)


def test_a_tenant_neither_repeats_nor_displaces_anothers_receive_attempt(tenanted, fifo, name):
    polls = {key: Queue(sqs_as(tenanted, key), f"{name}~{key}/*.fifo") for key in ("acme", "rival")}
    for key in polls:
        send_as(fifo, f"{key}/1", key)
    for _ in ("first", "repeated"):
        for key, poll in polls.items():
            assert bodies(poll.receive(ReceiveRequestAttemptId="same")) == [f"{key}/1"]


def test_consumer_groups_and_their_dead_letters_keep_the_boundary(tenanted, name):
    queue = Oci(tenanted).create_grouped_queue(display_name=name)
    group = queue.add_group(dead_letter_queue_delivery_count=1)
    queue.put(entry("acme's", "acme/1"), entry("the rival's", "rival/1"))
    acme = OciQueue(Oci(tenanted, "acme"), queue.id, group.group_id)
    for channel in ("acme/1", "rival/1"):
        group.update(group.get(channel_filter=channel)[0].receipt, 0)
    eventually(lambda: (group.contents(), group.dead_count()), ([], 2))

    assert acme.dead_count(channel_id="acme/1") == 1
    assert acme.dead_letters.channels(channel_filter="acme/*") == ["acme/1"]
    assert acme.dead_letters.contents(channel_filter="acme/*") == ["acme's"]
    receipt = group.dead_letters.get(channel_filter="rival/1")[0].receipt
    for forbidden in (acme.dead_letters.get, acme.dead_count, lambda: acme.dead_letters.delete(receipt)):
        with oci_refused(404, "NotAuthorizedOrNotFound", "not authorized"):
            forbidden()

    work = acme.purge("BOTH", channel_ids=["acme/1"]).headers["opc-work-request-id"]
    assert acme.admin.get_work_request(work).data.status == "SUCCEEDED"
    assert group.dead_letters.channels() == ["rival/1"]


@pytest.mark.parametrize("owner", ["ours", "theirs"])
def test_purging_everywhere_takes_the_channel_in_each_queue(tenanted, sqs, make_queue, name, owner):
    dead = Queue.create(sqs, f"{owner}-{name}-dead")
    jobs = make_queue(RedrivePolicy=redrive_policy(dead))
    for queue in (jobs, dead):
        queue.channel("acme/1").send()
        queue.channel("rival/1").send()
    sluice = Sluice(tenanted, AWS_ACCESS_KEY_ID="acme")
    command = ["purge", name, "--channel", "acme/*", "--everywhere", "--yes"]
    if owner == "ours":
        assert [each["messages"] for each in sluice.json(*command)] == [1, 1]
    else:
        assert "nothing was purged" in sluice(*command, status=1)
    assert jobs.counts() == dead.counts() == (1 if owner == "ours" else 2, 0, 0)


def test_the_commands_work_within_a_grant(tenanted, fifo, name):
    send_as(fifo, "rival/1")
    sluice, queue = Sluice(tenanted, AWS_ACCESS_KEY_ID="acme"), f"{name}.fifo"
    sluice("send", queue, "paid", "--channel", "acme/1")
    assert sluice.table("queues", name)[0][:2] == [queue, "1"]
    assert [row[0] for row in sluice.table("channels", queue, "--channel", "acme/*")] == ["acme/1"]
    assert "paid" in sluice("peek", queue, "--channel", "acme/1")
    assert "beyond the channels of its grants" in sluice("receive", queue, status=1)
    assert sluice("receive", queue, "--channel", "acme/*") == "paid\n"
    assert fifo.counts() == (1, 0, 0)


def test_managed_keys_take_both_kinds_of_grant_and_keep_them_over_a_restart(own_tenanted):
    jobs = Queue.create(sqs_as(own_tenanted), "jobs.fifo", FifoQueue="true")
    grants = {"send": ["jobs~acme/*.fifo", 'jobs.fifo~é, "b"'], "view": ["jobs.fifo"]}
    flags = [word for kind, texts in grants.items() for word in (f"--{kind}", *texts)]
    [key] = Sluice(own_tenanted).json("keys", "create", "--id", "shop", *flags)
    own_tenanted.crash_and_restart()
    assert Admin(own_tenanted).get("/keys", search="shop")["keys"][0]["grants"] == grants
    shop = queue_as(own_tenanted, ("shop", key["secret"]), "jobs.fifo")
    send_as(shop, "acme/1")
    shop.channel('é, "b"').send(MessageDeduplicationId="same")
    with denied():
        send_as(shop, "rival/1")
    assert shop.counts() == jobs.counts() == (2, 0, 0)

    with pytest.raises(AdminError, match=r"400 .* may come only at the end"):
        Admin(own_tenanted).call("POST", "/keys", {"grants": {"view": ["jobs~*/eu"]}})
    assert grants.items() <= tomllib.loads(run_sluice("keygen", *flags).stdout)["keys"][0].items()


def test_a_grant_on_every_channel_of_every_queue_makes_no_administrator(own_tenanted):
    own_tenanted.write_keys(KEYS | {"wide": {"manage": ["*~*"]}})
    own_tenanted.reload()
    jobs = Queue.create(sqs_as(own_tenanted), "jobs")
    jobs.send("without a channel")
    assert not Admin(own_tenanted, "wide").get("/server")["administrator"]
    assert seen_by(own_tenanted, jobs, "wide")[0].channel("*").receive() == []
