"""What follows from an endpoint's answer, and how deliveries share out their turns."""

import json
import threading
import time

import pytest
from harness.admin import Admin
from harness.backlogs import deliveries, losses, wait_for_backlog, wait_for_failure
from harness.listener import ALLOW_LOOPBACK, Listener, retry_policy, retrying, subscribe_listener
from harness.queues import Queue, bodies, wait_for
from harness.sdk import sqs_client
from harness.server import Server
from harness.topics import Topic, dead_letters_to, sns_client, take


@pytest.fixture
def dead(calling, name):
    return Queue.create(sqs_client(calling.url), name)


def test_only_429_5xx_and_silence_are_retried_and_then_dead_lettered(calling_admin, hooks, listener, dead):
    policies = {"DeliveryPolicy": retrying(2, 2), "RedrivePolicy": dead_letters_to(dead)}
    subscription = subscribe_listener(hooks, listener, RawMessageDelivery=True, **policies)
    final, retried = [200, 204, 301, 304, 400, 401, 403, 404, 408, 499], [429, 500, 503, 599]
    listener.answer = lambda call: int(call.body)
    hooks.publish_all(final + retried)
    assert sorted(map(int, bodies(take(dead, len(retried))))) == retried
    wait_for_backlog(calling_admin, subscription)
    assert sorted(int(call.body) for call in listener.calls) == sorted(final + retried * 3)

    listener.answer = None
    hooks.publish("unanswered")
    assert bodies(take(dead)) == ["unanswered"]
    assert losses(calling_admin, subscription) == {"endpoint-failed": (0, 4), "endpoint-unreachable": (0, 1)}


def test_every_attempt_and_the_dead_letter_have_the_same_bytes(hooks, listener, dead):
    subscribe_listener(hooks, listener, DeliveryPolicy=retrying(3, 3), RedrivePolicy=dead_letters_to(dead))
    listener.answer = 500
    hooks.publish("é", Subject="news")
    [letter] = take(dead)
    assert "MessageAttributes" not in letter
    attempts = [(call.body.decode(), call.headers.items()) for call in listener.calls]
    assert attempts == [(letter["Body"], attempts[0][1])] * 4


def test_a_redrive_posts_a_dead_letter_again(hooks, listener, dead):
    subscribe_listener(hooks, listener, DeliveryPolicy=retrying(0), RedrivePolicy=dead_letters_to(dead))
    listener.answer_in_turn(500)
    hooks.publish()
    dead.receive_one(WaitTimeSeconds=20, VisibilityTimeout=0)
    dead.sqs.start_message_move_task(SourceArn=dead.arn)
    failed, redriven = listener.take(2)
    assert (redriven.body, redriven.headers.items()) == (failed.body, failed.headers.items())


def test_without_a_dead_letter_queue_it_is_counted_as_dropped(calling_admin, hooks, listener):
    subscription = subscribe_listener(hooks, listener, DeliveryPolicy=retrying(0))
    listener.answer = 503
    hooks.publish()
    wait_for_backlog(calling_admin, subscription)
    assert (len(listener.calls), losses(calling_admin, subscription)) == (1, {"endpoint-failed": (1, 0)})
    assert wait_for_failure(calling_admin, subscription)["detail"] == "HTTP 503"


def test_retries_without_delay_come_first_and_a_waiting_one_holds_up_no_other(calling_admin, hooks, listener):
    subscription = subscribe_listener(hooks, listener, DeliveryPolicy=retrying(3, at_once=2, seconds=3600))
    listener.answer_in_turn(500, 500, 500)
    hooks.publish("failing")
    listener.take(3)
    hooks.publish("next")
    wait_for_backlog(calling_admin, subscription, 1)
    assert [call.message for call in listener.calls] == ["failing"] * 3 + ["next"]


def test_a_refused_connection_is_retried_after_the_delay(calling_admin, hooks):
    late, began = Listener(), time.monotonic()
    subscription = hooks.subscribe(late.url, DeliveryPolicy=retrying(100))
    assert wait_for_failure(calling_admin, subscription)["cause"] == "endpoint-unreachable"
    with late:
        assert late.next().at - began >= 0.99
        wait_for_backlog(calling_admin, subscription)


def test_a_throttle_spaces_deliveries_out_and_uses_no_retry(calling_admin, hooks, listener):
    policy = retrying(0) | {"throttlePolicy": {"maxReceivesPerSecond": 10}}
    subscription = subscribe_listener(hooks, listener, DeliveryPolicy=policy)
    began = time.monotonic()
    hooks.publish_all(range(6))
    calls = listener.take(6)
    assert max(call.at for call in calls) - began >= 0.45
    assert (sorted(int(call.message) for call in calls), losses(calling_admin, subscription)) == ([*range(6)], {})


@pytest.mark.parametrize(("forbidden", "attempts"), [(False, 2), (True, 4)])
def test_a_subscription_overrides_each_default_of_its_topic_unless_forbidden(
    calling_admin, hooks, listener, forbidden, attempts
):
    subscription = subscribe_listener(hooks, listener, DeliveryPolicy=retrying(1, 1))
    defaults = {
        "defaultHealthyRetryPolicy": retry_policy(3, 3),
        "defaultRequestPolicy": {"headerContentType": "application/json"},
        "disableSubscriptionOverrides": forbidden,
    }
    hooks.set(DeliveryPolicy={"http": defaults})
    effective = json.loads(subscription.attributes()["EffectiveDeliveryPolicy"])
    assert effective["healthyRetryPolicy"]["numRetries"] == attempts - 1
    listener.answer = 500
    hooks.publish()
    wait_for_backlog(calling_admin, subscription)
    assert [call.headers.get_content_type() for call in listener.calls] == ["application/json"] * attempts


def test_a_dead_endpoint_delays_no_other_subscriber(calling_admin, hooks, listener, dead):
    stuck = subscribe_listener(hooks, listener)
    listener.answer = listener.hang
    hooks.subscribe_raw(dead)
    with Listener() as healthy:
        served = subscribe_listener(hooks, healthy)
        hooks.publish_all(range(30))
        wait_for_backlog(calling_admin, served)
    assert (len(healthy.calls), len(take(dead, 30))) == (30, 30)
    assert deliveries(calling_admin, stuck)["backlog"] == 30
    listener.released.set()
    wait_for_backlog(calling_admin, stuck)
    assert len({call.message for call in listener.calls}) == 30


def test_a_quiet_channel_gets_its_turn_beside_a_noisy_one(hooks, listener):
    subscribe_listener(hooks, listener, RawMessageDelivery=True)
    answers = threading.Semaphore(0)
    listener.answer = lambda _call: answers.acquire() and 200
    hooks.publish_all(["noisy"] * 100, MessageGroupId="noisy")
    hooks.publish("quiet", MessageGroupId="quiet")
    answers.release(10)
    assert any(listener.next().message == "quiet" for _ in range(50))
    answers.release(1000)


@pytest.mark.one_process
def test_retries_go_on_after_a_kill_from_where_they_were(tmp_path, listener):
    with Server(tmp_path, *ALLOW_LOOPBACK) as server:
        topic, admin = Topic.create(sns_client(server.url), "orders"), Admin(server)
        subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(3, at_once=2, seconds=3600))
        listener.answer = 500
        topic.publish()
        listener.take(3)
        wait_for(lambda: deliveries(admin, subscription)["failedAttempts"] == 3)
        server.crash_and_restart()

        assert deliveries(admin, subscription)["backlog"] == 1
        admin.call("POST", f"/queues/{subscription.name}/release")
        wait_for_backlog(admin, subscription)
        assert [call.body for call in listener.calls] == [listener.calls[0].body] * 4
        assert losses(admin, subscription) == {"endpoint-failed": (1, 0)}


@pytest.mark.one_process
@pytest.mark.parametrize("end", [Server.kill, Server.stop], ids=["SIGKILL", "SIGTERM"])
def test_an_attempt_that_hangs_holds_up_no_stop_and_is_made_again_without_counting(tmp_path, listener, end):
    with Server(tmp_path, *ALLOW_LOOPBACK) as server:
        topic = Topic.create(sns_client(server.url), "orders")
        subscription = subscribe_listener(topic, listener, DeliveryPolicy=retrying(1, 1))
        listener.answer = listener.hang
        topic.publish()
        hanging = listener.next()
        end(server)
        assert time.monotonic() - hanging.at < 14, "it waited for the timeout"
        listener.answer_in_turn(500)
        server.start()
        wait_for_backlog(Admin(server), subscription)
        assert [call.body for call in listener.calls] == [hanging.body] * 3
