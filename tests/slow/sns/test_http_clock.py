"""The rules of HTTP delivery that take seconds or a minute, on the real clock."""

import itertools
import time
from pathlib import Path

import pytest
from harness.admin import Admin
from harness.backlogs import deliveries, losses, wait_for_backlog
from harness.listener import ALLOW_LOOPBACK, Answer, Listener, follow, retrying, subscribe_listener
from harness.server import Server
from harness.topics import Topic, sns_client


@pytest.fixture
def listener():
    with Listener() as running:
        yield running


@pytest.fixture
def server(tmp_path, listener):
    with Server(tmp_path, *ALLOW_LOOPBACK) as running:
        yield running


@pytest.fixture
def topic(server):
    return Topic.create(sns_client(server.url), "orders")


def gaps(calls):
    return pytest.approx([later.at - earlier.at for earlier, later in itertools.pairwise(calls)], abs=0.45)


def test_an_attempt_times_out_after_15_seconds_and_is_retried(server, topic, listener):
    subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(1, 1))
    listener.answer = listener.hang
    topic.publish()
    assert gaps(listener.take(2)) == [15]
    wait_for_backlog(Admin(server), subscription)
    assert losses(Admin(server), subscription) == {"endpoint-unreachable": (1, 0)}


def test_an_answer_that_trickles_is_cut_off_and_its_status_counts(server, topic, listener):
    subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(1, 1))
    listener.answer = Answer(200, pieces=(time.sleep(0.5) or b"x" for _ in itertools.count()))
    topic.publish()
    wait_for_backlog(Admin(server), subscription)
    [call] = listener.calls
    assert (time.monotonic() - call.at < 17, losses(Admin(server), subscription)) == (True, {})


def test_by_default_there_are_three_retries_20_seconds_apart_through_a_kill(server, topic, listener):
    subscription = subscribe_listener(topic, listener)
    listener.answer = 500
    topic.publish()
    listener.take(2)
    time.sleep(5)
    server.crash_and_restart()
    listener.take(2)
    wait_for_backlog(Admin(server), subscription)
    assert gaps(listener.calls) == [20, 20, 20]


@pytest.mark.parametrize(
    ("function", "middle"), [("linear", 5), ("arithmetic", 1 + 8 / 3), ("geometric", 3), ("exponential", 3)]
)
def test_retries_run_in_four_phases(topic, listener, function, middle):
    phases = {"numMinDelayRetries": 1, "numMaxDelayRetries": 1, "maxDelayTarget": 9, "backoffFunction": function}
    subscribe_listener(topic, listener, DeliveryPolicy=retrying(6, at_once=1, **phases))
    listener.answer = 500
    topic.publish()
    assert gaps(listener.take(7)) == [0, 1, 1, middle, 9, 9]


def test_a_message_that_waits_too_long_is_counted_as_expired(server, topic, listener):
    subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(1, seconds=3600))
    subscription.set(BacklogRetentionPeriod=60)
    listener.answer = 500
    topic.publish()
    time.sleep(60)
    wait_for_backlog(Admin(server), subscription)
    assert (len(listener.calls), losses(Admin(server), subscription)) == (1, {"expired": (1, 0)})


def test_hundreds_of_hanging_endpoints_leave_connections_for_a_healthy_one(server, topic, listener):
    for number in range(300):
        subscribe_listener(topic, listener, f"{listener.url}/{number}", DeliveryPolicy=retrying(100))
    listener.answer = listener.hang
    with Listener() as healthy:
        subscription = subscribe_listener(topic, healthy)
        # The rounds span a timeout, after which the server knows those endpoints for silent.
        for _ in range(10):
            began = time.monotonic()
            topic.publish_all(range(10))
            assert max(call.at for call in healthy.take(10)) - began < 5
            time.sleep(2)
        assert deliveries(Admin(server), subscription)["failedAttempts"] == 0


def test_tokens_and_pending_subscriptions_last_48_hours(server, topic, listener):
    def restart_after(hours):
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        server.wrapper = ["env", f"LD_PRELOAD={library}", f"FAKETIME=+{hours}h", "FAKETIME_DONT_FAKE_MONOTONIC=1"]
        server.crash_and_restart()

    links = []
    for path in ("prompt", "late"):
        subscription = topic.subscribe(f"{listener.url}/{path}")
        links.append(listener.next().envelope["SubscribeURL"])
        wait_for_backlog(Admin(server), subscription)
    restart_after(47)
    assert (follow(links[0], server)[0], len(topic.subscriptions())) == (200, 2)
    restart_after(49)
    assert follow(links[1], server)[0] == 400
    assert [each["Endpoint"] for each in topic.subscriptions()] == [f"{listener.url}/prompt"]
