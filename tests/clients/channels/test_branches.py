"""A tree of channels: its rules, its priorities and its figures."""

import collections

import pytest
from harness.admin import Admin, AdminError
from harness.commands import Sluice
from harness.oci_sdk import Oci, entry
from harness.polls import ParkedPoll
from harness.queues import Queue, channel_of, refused
from harness.sdk import sqs_client
from harness.stomp_clients import Stomp


@pytest.fixture(params=[1, 8], ids=["one partition", "eight partitions"])
def tree(request, make_queue):
    partitions = {"Partitions": request.param, "ShortPollSample": request.param}
    return make_queue(ChannelSeparator="/", VisibilityTimeout=600, **partitions)


def take_all(queue):
    messages = []
    while batch := queue.receive():
        messages += batch
    return messages


def tenant_of(message):
    return channel_of(message).split("/")[1]


def test_the_cap_on_a_tier_and_the_cap_on_each_of_its_tenants_both_hold(tree):
    tree.channel("free/").set(MaxInFlight=5)
    tree.channel("free/*").set(MaxInFlight=2)
    for tenant in "abcd":
        for order in range(3):
            tree.send(MessageGroupId=f"free/{tenant}/order-{order}")
    assert len(take_all(tree.channel("free/a/*"))) == 2
    held = take_all(tree)
    assert len(held) == 3
    assert "a" not in map(tenant_of, held)

    tree.send_all(range(7), MessageGroupId="paid/acme")
    assert len(take_all(tree)) == 7
    poll = ParkedPoll(tree.channel("free/*"))
    tree.delete(held[0])
    assert len(poll.messages()) == 1


def test_oci_and_stomp_obey_the_rules_of_every_level(tree, server, name):
    tree.channel("free/").set(Paused="true")
    tree.channel("paid/*").set(MaxInFlight=1)
    same = Oci(server).find_queue(name)
    same.put(entry("held", "free/acme/1"), entry("first", "paid/acme/1"), entry("second", "paid/acme/1"))
    assert same.contents(channel_filter="free/acme/1") == []
    assert same.contents(channel_filter="paid/*") == ["first"]

    client = Stomp(server)
    try:
        client.subscribe(same.id)
        client.send(f"{same.id}/paid/acme/2", "capped")
        client.send(f"{same.id}/paid/bolt/1", "another tenant")
        assert client.next_message().body == "another tenant"
        tree.channel("free/").set(Paused="")
        assert client.next_message().body == "held"
        assert tree.channel("paid/acme/*").counts() == (2, 1, 0)
    finally:
        client.close()


def test_a_higher_priority_goes_first_among_its_siblings(tree):
    tree.channel("acme/urgent").set(Priority=9)
    tree.channel("acme/normal*").set(Priority=4)
    for channel in ("bulk", "normal/1", "urgent"):
        tree.send_all([channel] * 3, MessageGroupId=f"acme/{channel}")
    assert [tree.receive_one()["Body"] for _ in range(9)] == ["urgent"] * 3 + ["normal/1"] * 3 + ["bulk"] * 3


def test_a_tier_holds_no_more_bytes_than_its_rule_allows(tree):
    tree.channel("free/").set(MaxBytes=100)
    tree.send("x" * 60, MessageGroupId="free/a")
    with refused("OverLimit", "MaxBytes", status=403):
        tree.send("x" * 60, MessageGroupId="free/b")
    tree.send("x" * 60, MessageGroupId="paid/a")


def test_only_a_rule_reads_a_name_as_a_branch(tree):
    tree.send("inside", MessageGroupId="free/acme")
    assert tree.channel("free/").receive() == []
    tree.sqs.purge_queue(QueueUrl=tree.channel("free/").url)
    assert (tree.channel("free/").counts(), tree.channel("free/*").counts()) == ((0, 0, 0), (1, 0, 0))


def test_a_fifo_tenant_with_one_group_does_not_wait_behind_a_thousand(sqs, name):
    attributes = {"FifoQueue": "true", "ContentBasedDeduplication": "true", "ChannelScheduling": "fair"}
    orders = Queue.create(sqs, f"{name}.fifo", ChannelSeparator=":", **attributes)
    for start in range(0, 1000, 10):
        orders.send_batch({"MessageBody": f"{n}", "MessageGroupId": f"big:{n}"} for n in range(start, start + 10))
    orders.send_all(["first", "second"], MessageGroupId="small:1")
    assert "first" in [orders.receive_one()["Body"] for _ in range(3)]
    assert orders.channel("small:*").receive() == []


def test_a_consumer_group_has_the_tree_but_not_the_rules(server, sqs, name):
    topic = Oci(server).create_grouped_queue(display_name=name)
    group = topic.add_group()
    queue = Queue(sqs, name)
    queue.set(ChannelSeparator="/", ChannelScheduling="fair")
    queue.channel("small/").set(Paused="true")
    for start in range(0, 100, 20):
        topic.put(*[entry("big", f"big/{n}") for n in range(start, start + 20)])
    topic.put(entry("small", "small/1"))
    assert ["small"] in [group.contents(limit=1) for _ in range(3)]
    assert topic.contents(channel_filter="small/*") == []


@pytest.mark.parametrize("separator", ["*", "//", "\n", "ab"])
def test_a_bad_separator_is_named_and_changes_nothing(jobs, separator):
    with refused("InvalidAttributeValue", "ChannelSeparator"):
        jobs.set(VisibilityTimeout=7, ChannelSeparator=separator)
    assert {"ChannelSeparator", "7"}.isdisjoint([*jobs.attributes(), *jobs.attributes().values()])


def test_the_separator_of_a_queue_with_several_partitions_is_fixed(make_queue):
    jobs = make_queue(Partitions=2, ChannelSeparator="/")
    for separator in (":", ""):
        with refused("InvalidAttributeValue", "ChannelSeparator is fixed"):
            jobs.set(ChannelSeparator=separator)
    jobs.set(ChannelSeparator="/", VisibilityTimeout=7)


def test_a_separator_applies_to_the_backlog_and_survives_a_crash(own_server):
    jobs = Queue.create(sqs_client(own_server.url), "jobs", VisibilityTimeout=600)
    jobs.channel("free→").set(MaxInFlight=2)
    for tenant in "abcde":
        jobs.channel(f"free→{tenant}").send()
    jobs.set(ChannelSeparator="→")
    assert len(take_all(jobs)) == 2
    own_server.crash_and_restart()
    jobs = Queue(sqs_client(own_server.url), "jobs")
    assert jobs.receive() == []
    jobs.set(ChannelSeparator="")
    assert len(take_all(jobs)) == 3


@pytest.fixture
def tiers(tree):
    tree.channel("free/").set(MaxInFlight=5)
    tree.channel("free/*").set(MaxInFlight=2)
    backlogs = {"free/a/1": 3, "free/a/2": 2, "free/b": 4, "paid/c": 2, "alone": 1}
    for channel, count in backlogs.items():
        tree.send_all(range(count), MessageGroupId=channel)
    return tree


def test_the_admin_api_gives_one_level_of_the_tree(tiers, server, name):
    def level(**query):
        ranking = Admin(server).get(f"/queues/{name}/channels", branches="true", **query)["channels"]
        return [(each["channel"], each["ready"], each.get("branchChannels"), each.get("rule")) for each in ranking]

    tier = {"channel": "free/", "attributes": {"MaxInFlight": "5"}}
    tenant = {"prefix": "free/*", "attributes": {"MaxInFlight": "2"}}
    assert level() == [("free/", 9, 3, tier), ("paid/", 2, 1, None), ("alone", 1, None, None)]
    assert level(prefix="free/*") == [("free/a/", 5, 2, tenant), ("free/b", 4, None, tenant)]
    assert level(prefix="free/a/*") == [("free/a/1", 3, None, None), ("free/a/2", 2, None, None)]
    assert Admin(server).get(f"/queues/{name}")["channelSeparator"] == "/"
    with pytest.raises(AdminError, match="backlog or share"):
        level(order="age")


def test_a_branchs_share_is_that_of_its_channels(tiers, server, name):
    for channel in ("free/a/1", "free/b", "paid/c"):
        tiers.delete(tiers.channel(channel).receive_one())

    def shares(**query):
        sums = collections.Counter()
        for each in Admin(server).get(f"/queues/{name}/channels", **query)["channels"]:
            sums[each["channel"].split("/")[0]] += each["consumerShare"]
        return sums

    assert shares(branches="true") == pytest.approx(shares(), abs=0.2)
    assert shares(branches="true")["alone"] == 0


def test_the_command_line_shows_the_tree_and_sets_rules_on_it(tiers, server, name):
    sluice = Sluice(server)
    sluice("rule", name, "paid/", "--priority", "1", "--max-sends-per-second", "100")
    lines = sluice("channels", name, "--depth", "2").splitlines()[1:]
    names = [line[: line.index(" ", 2)] for line in lines]
    assert names == ["free/", "  free/a/", "  free/b", "paid/", "  paid/c", "alone"]
    assert lines[1].endswith("MaxInFlight=2 (from free/*)")
    assert lines[3].endswith("Priority=1 MaxSendsPerSecond=100")
    deepest = sluice.json("channels", name, "--channel", "free/*", "--depth", "4")
    assert [each["channel"] for each in deepest] == ["free/a/", "free/a/1", "free/a/2", "free/b"]


def test_the_command_line_says_when_a_channels_name_was_meant_as_a_branch(tiers, server, name):
    def note(*arguments):
        process = Sluice(server).start(*arguments)
        _, complaint = process.communicate()
        assert process.returncode == 0
        return complaint.decode()

    assert "A rule on free/a/ binds the branch" in note("rule", name, "free/a", "--weight", "2")
    assert "give 'free/a/*'" in note("purge", name, "--channel", "free/a/", "--yes")
    assert note("rule", name, "free/a/", "--weight", "2") == ""
    assert "branch" not in note("purge", name, "--channel", "free/b", "--yes")
