from collections import Counter

import pytest
from harness.queues import channel_of


def picks(queue, count):
    return Counter(channel_of(queue.receive_one(VisibilityTimeout=0)) for _ in range(count))


@pytest.fixture
def tenants(make_queue):
    queue = make_queue(ChannelScheduling="random", VisibilityTimeout=600)
    queue.channel("eu-flood").send_all(range(300))
    queue.channel("eu-quiet").send()
    queue.channel("us").send_all(range(10))
    queue.send_all(range(30))
    return queue


def test_every_channel_and_the_nameless_lane_have_equal_odds_whatever_their_backlog(tenants):
    counts = picks(tenants, 800)
    assert counts.keys() == {"eu-flood", "eu-quiet", "us", None}
    # Each is binomial, with mean 200. The chance that any of the four strays this far is below 1e-10.
    assert all(115 < count < 290 for count in counts.values()), counts


def test_the_odds_are_equal_among_the_channels_that_a_prefix_matches(tenants):
    counts = picks(tenants.channel("eu-*"), 300)
    assert counts.keys() == {"eu-flood", "eu-quiet"}
    assert 90 < counts["eu-quiet"] < 210  # By Hoeffding's bound, wrong less than once in 1e10.


def test_a_channel_with_nothing_deliverable_is_never_picked(tenants):
    tenants.channel("eu-quiet").receive_one()
    tenants.channel("eu-later").send(DelaySeconds=900)
    assert picks(tenants.channel("eu-*"), 40) == {"eu-flood": 40}
