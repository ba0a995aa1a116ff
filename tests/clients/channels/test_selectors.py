from harness.polls import ParkedPoll, answered
from harness.queues import Queue, bodies, channel_of
from harness.sdk import sqs_client


def fill(queue, channels):
    """Sends each channel a message that holds its name, and one with no channel."""
    queue.send("nameless")
    for channel in channels:
        queue.send(channel, MessageGroupId=channel)


def drain(queue):
    messages = []
    while batch := queue.receive():
        messages += batch
    return sorted(bodies(messages))


def test_a_message_is_received_from_its_channel_or_the_queue_but_not_both(orders):
    acme = orders.channel("acme")
    for first, second in [(orders, acme), (acme, orders)]:
        orders.send(MessageGroupId="acme")
        assert channel_of(first.receive_one()) == "acme"
        assert second.receive() == []


def test_an_exact_selector_matches_only_that_id(orders):
    fill(orders, ["ch", "ch1", "ch10", "CH1"])
    assert drain(orders.channel("ch1")) == ["ch1"]


def test_a_trailing_star_matches_any_ending_even_none(orders):
    fill(orders, ["eu", "eu-", "eu-1", "eu-2", "eu.", "us-eu-1"])
    assert drain(orders.channel("eu-*")) == ["eu-", "eu-1", "eu-2"]


def test_a_lone_star_matches_every_channel_but_not_the_nameless_lane(orders):
    fill(orders, ["a", "b"])
    assert drain(orders.channel("*")) == ["a", "b"]
    assert channel_of(orders.receive_one()) is None


def test_a_star_anywhere_else_is_literal(orders):
    fill(orders, ["a*b", "axb", "*x", "x"])
    assert drain(orders.channel("a*b")) == ["a*b"]
    assert drain(orders.channel("**")) == ["*x"]


def test_a_receive_with_a_selector_answers_from_one_channel_in_order(orders):
    for channel in "abc":
        orders.channel(f"eu-{channel}").send_all(range(3))
    batches = [orders.channel("eu-*").receive() for _ in range(3)]
    assert [bodies(batch) for batch in batches] == [["0", "1", "2"]] * 3
    assert sorted(tuple(set(map(channel_of, batch))) for batch in batches) == [("eu-a",), ("eu-b",), ("eu-c",)]


def test_a_plain_receive_fills_its_batch_from_several_channels(jobs):
    fill(jobs, "abc")
    assert sorted(bodies(jobs.receive())) == ["a", "b", "c", "nameless"]


def test_a_message_in_flight_does_not_hold_up_its_channel(orders):
    acme = orders.channel("acme")
    acme.send_all("ab")
    assert [acme.receive_one()["Body"] for _ in range(2)] == ["a", "b"]


def test_a_poll_on_an_absent_channel_wakes_only_for_a_match(orders):
    exact, prefix = ParkedPoll(orders.channel("reply-1")), ParkedPoll(orders.channel("eu-*"))
    fill(orders, ["reply-", "reply-10", "eu"])
    assert not answered([exact, prefix], within=0.1)

    orders.send("for the prefix", MessageGroupId="eu-west")
    assert bodies(prefix.messages()) == ["for the prefix"]
    orders.send("the reply", MessageGroupId="reply-1")
    assert bodies(exact.messages()) == ["the reply"]


def test_each_of_many_callers_gets_its_own_reply(orders):
    polls = {caller: ParkedPoll(orders.channel(f"reply-{caller}")) for caller in "abcdefgh"}
    orders.send_batch({"MessageBody": caller, "MessageGroupId": f"reply-{caller}"} for caller in reversed(polls))
    for caller, poll in polls.items():
        assert bodies(poll.messages()) == [caller]


def test_an_absent_channel_waits_and_answers_empty(orders):
    fill(orders, ["other"])
    assert orders.channel("absent").receive() == []
    assert orders.channel("absent*").receive(WaitTimeSeconds=1) == []


def test_a_channel_comes_with_its_first_message_and_goes_with_its_last(orders):
    acme = orders.channel("acme")
    for _ in range(2):
        assert orders.channel("*").counts() == (0, 0, 0)
        acme.send()
        message = acme.receive_one()
        assert orders.channel("*").counts() == (0, 1, 0)
        acme.delete(message)


def test_channels_and_their_purges_survive_a_crash(own_server):
    sqs = sqs_client(own_server.url)
    orders = Queue.create(sqs, "orders", Partitions=8, ShortPollSample=8)
    fill(orders, [f"{region}-{number}" for region in ("eu", "us") for number in range(4)])
    sqs.purge_queue(QueueUrl=orders.channel("us-*").url)
    orders.channel("us-0").send("after the purge")

    own_server.crash_and_restart()
    orders.channel("eu-2").send("after the crash")
    assert bodies(orders.channel("eu-2").receive()) == ["eu-2", "after the crash"]
    assert drain(orders.channel("us-*")) == ["after the purge"]
    assert drain(orders) == ["eu-0", "eu-1", "eu-3", "nameless"]
