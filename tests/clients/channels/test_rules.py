"""Channel rules and figures, through a channel's URL."""

import pytest
from harness.oci_sdk import Oci, entry
from harness.oci_sdk import refused as oci_refused
from harness.polls import ParkedPoll
from harness.queues import Queue, bodies, channel_of, refused
from harness.sdk import sqs_client

RULE = {
    "Weight": "7",
    "Priority": "0",
    "MaxInFlight": "3",
    "MaxReceivesPerSecond": "2.5",
    "MaxSendsPerSecond": "0.5",
    "MaxBytes": "4096",
    "Paused": "false",
}


def rule_of(channel):
    return {name: value for name, value in channel.attributes().items() if name in RULE}


def test_a_rule_reads_back_only_where_it_was_set_and_an_empty_value_unsets(jobs):
    jobs.channel("eu-*").set(**RULE)
    assert rule_of(jobs.channel("eu-*")) == RULE
    assert rule_of(jobs.channel("eu-1")) == rule_of(jobs) == {}
    jobs.channel("eu-*").set(Weight="", Paused="True")
    assert jobs.channel("eu-*").attributes("Weight", "Paused", "MaxBytes") == {"Paused": "true", "MaxBytes": "4096"}


@pytest.mark.parametrize(
    ("name_", "value"),
    [
        ("Weight", "0"),
        ("Weight", "1001"),
        ("MaxInFlight", "-1"),
        ("MaxReceivesPerSecond", "0"),
        ("MaxReceivesPerSecond", "nan"),
        ("MaxReceivesPerSecond", "inf"),
        ("MaxSendsPerSecond", "0"),
        ("Priority", "10"),
        ("Priority", "-1"),
        ("MaxBytes", "1KiB"),
        ("Paused", "yes"),
    ],
)
def test_a_bad_value_is_named_and_changes_nothing(jobs, name_, value):
    with refused("InvalidAttributeValue", name_):
        jobs.channel("a").set(**{**RULE, name_: value})
    assert rule_of(jobs.channel("a")) == {}


def test_a_queue_takes_no_rule(jobs):
    with refused("InvalidAttributeName", "Paused"):
        jobs.set(Paused="true")
    with refused("InvalidAttributeName", "Paused"):
        jobs.attributes("Paused")


@pytest.mark.parametrize("partitions", [1, 4])
@pytest.mark.parametrize(
    ("tight", "loose"),
    [({"Paused": "true"}, {"Paused": ""}), ({"MaxInFlight": 1}, {"MaxInFlight": 2})],
)
def test_a_rule_holds_the_backlog_at_once_and_loosening_it_wakes_a_poll(make_queue, partitions, tight, loose):
    jobs = make_queue(Partitions=partitions, VisibilityTimeout=600)
    jobs.channel("held").send_all(["first", "second"])
    jobs.channel("held").receive_one()
    jobs.channel("h*").set(**tight)
    jobs.channel("free").send("other")
    assert bodies(jobs.receive(WaitTimeSeconds=10)) == ["other"]
    assert jobs.channel("held").receive() == []

    poll = ParkedPoll(jobs)
    jobs.channel("h*").set(**loose)
    assert bodies(poll.messages()) == ["second"]


def test_a_delete_under_a_cap_wakes_a_poll(jobs):
    jobs.channel("a").set(MaxInFlight=1)
    jobs.channel("a").send_all(["first", "second"])
    [first] = jobs.receive()
    poll = ParkedPoll(jobs)
    jobs.delete(first)
    assert bodies(poll.messages()) == ["second"]


def test_a_rate_outlives_its_channel_and_lifting_it_wakes_a_poll(jobs):
    slow = jobs.channel("slow")
    slow.set(MaxReceivesPerSecond=0.001)
    slow.send("first")
    slow.delete(slow.receive_one())
    slow.send("second")
    assert jobs.receive() == []
    poll = ParkedPoll(jobs)
    slow.set(MaxReceivesPerSecond="")
    assert bodies(poll.messages()) == ["second"]


def test_a_poll_wakes_when_the_rate_allows_the_next_message(jobs):
    jobs.channel("a").set(MaxReceivesPerSecond=2)
    jobs.channel("a").send_all(["first", "second"])
    assert [bodies(jobs.receive(WaitTimeSeconds=15)) for _ in range(2)] == [["first"], ["second"]]


def test_a_prefix_rule_caps_each_channel_and_a_more_specific_one_wins(jobs):
    for selector, cap in {"*": 1, "eu-*": 2, "eu-vip": 3}.items():
        jobs.channel(selector).set(MaxInFlight=cap)
    for channel in ("us", "eu-1", "eu-2", "eu-vip"):
        jobs.channel(channel).send_all(range(5))
    assert sorted(map(channel_of, jobs.receive())) == ["eu-1"] * 2 + ["eu-2"] * 2 + ["eu-vip"] * 3 + ["us"]


def test_weights_share_out_a_backlog(jobs):
    jobs.channel("gold").set(Weight=9)
    for channel in ("gold", "plain"):
        jobs.channel(channel).send_all(range(60))
    taken = [channel_of(message) for _ in range(5) for message in jobs.receive()]
    assert taken.count("plain") in (5, 6)


def test_a_byte_cap_refuses_only_its_own_channel(jobs):
    jobs.channel("small").set(MaxBytes=10)
    jobs.channel("small").send("x" * 10)
    with refused("OverLimit", "channel", status=403):
        jobs.channel("small").send("x")
    jobs.channel("other").send("x" * 100)
    assert jobs.counts() == (2, 0, 0)


def test_rules_apply_through_oci(server, jobs, name):
    through_oci = Oci(server).find_queue(name)
    jobs.channel("a").set(Paused="true", MaxBytes=4)
    through_oci.put(entry("1234", "a"))
    with oci_refused(400, "LimitExceeded"):
        through_oci.put(entry("5", "a"))
    assert through_oci.contents() == []
    jobs.channel("a").set(Paused="false")
    assert through_oci.contents() == ["1234"]


def test_rules_survive_a_crash_and_a_purge_but_not_their_queue(own_server):
    jobs = Queue.create(sqs_client(own_server.url), "jobs")
    jobs.channel("a").set(Paused="true")
    jobs.sqs.purge_queue(QueueUrl=jobs.channel("a").url)
    jobs.channel("a").send()
    own_server.crash_and_restart()
    jobs = Queue(sqs_client(own_server.url), jobs.url)
    assert (jobs.receive(), jobs.counts()) == ([], (1, 0, 0))
    jobs.sqs.delete_queue(QueueUrl=jobs.url)
    assert rule_of(Queue.create(jobs.sqs, "jobs").channel("a")) == {}


def test_figures_are_given_by_name_for_a_channel_a_prefix_or_the_queue(jobs):
    names = ("StoredBytes", "NumberOfChannels", "ApproximateAgeOfOldestMessage", "RecentProcessingMillis")
    jobs.channel("eu-1").send_all(["done", "12345"])
    jobs.channel("eu-2").send("123")
    jobs.send("1")
    first = jobs.channel("eu-1").receive_one()
    jobs.channel("absent").receive(WaitTimeSeconds=1)
    jobs.delete(first)

    sizes = [
        [each.attributes(*names)[name] for name in names[:2]]
        for each in (jobs.channel("eu-1"), jobs.channel("eu-*"), jobs)
    ]
    assert sizes == [["5", "1"], ["8", "2"], ["9", "2"]]
    figures = jobs.channel("eu-1").attributes(*names)
    assert int(figures["ApproximateAgeOfOldestMessage"]) >= 1
    assert float(figures["RecentProcessingMillis"]) >= 100
    assert list(jobs.channel("absent").attributes(*names).values()) == ["0", "0", "0", "0.0"]
    assert not set(names) & set(jobs.channel("eu-1").attributes())
